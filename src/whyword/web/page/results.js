// Keeps the prediction and the explanation in step with the editor. Each change aborts the requests of the last
// one, so a stale reply is never drawn, and the model is free for the new text.
const PAIRS = 5;
const TYPING_PAUSE = 300; // milliseconds without a key; a call with whole texts cannot be stopped, and may cost money
const nextRefresh = superseding();
const OPTIONS = ["target", "against", "method", "unit"];
// The results for the current version: `prediction` and then `explained`, as they arrive.
let shown = {};

function options() {
  return Object.fromEntries(OPTIONS.map((id) => [id, byId(id).value || undefined]));
}

// Returns what the user must still type before the model can run, if anything.
function missing({ text, text_pair }) {
  if (!text?.trim()) return "Type a text to see what the model makes of it.";
  if (text_pair?.trim() || traits.least_segments < 2) return "";
  return `Type a ${traits.segment_names[1]}${traits.compares ? " to compare" : ""}.`;
}

function setBusy(id, isBusy) {
  byId(id).ariaBusy = isBusy;
  for (const button of ["pin", "save-html", "save-json"]) byId(button).disabled = !shown.explained;
  byId("find-flips").disabled = !shown.prediction;
}

function clear(id) {
  byId(id).replaceChildren();
  setBusy(id, false);
}

function drawExplanation(explained) {
  shown.explained = explained;
  keepingWordFocus(() => (byId("explanation").innerHTML = explained.html)); // the templates escape every text
  byId("finding-pairs").hidden = true;
  report("explanation-problem");
  setBusy("explanation", false);
}

async function refresh(isTyped = false) {
  const signal = nextRefresh();
  const version = current();
  const fields = fieldsOf(version);
  shown = { version, prediction: shown.version === version ? shown.prediction : undefined };
  closeWordMenu();
  closeFlips();
  byId("finding-pairs").hidden = true;
  setBusy("explanation", true);
  if (missing(version)) {
    clear("prediction");
    clear("explanation");
    report("problem");
    report("explanation-problem");
    return byId("prediction").append(element("p", "small", missing(version)));
  }
  try {
    setBusy("prediction", true);
    shown.prediction ??= await ask("api/predict", fields, signal);
    drawPrediction(shown);
    report("problem");
    setBusy("prediction", false);
    if (readsWholeTexts && isTyped) await pause(TYPING_PAUSE);
    const body = { ...fields, ...options() };
    drawExplanation(await ask("page/explain", body, signal));
    if (!byId("pairs").checked) return;
    byId("finding-pairs").hidden = false; // pairs take many more passes, so the highlights do not wait for them
    drawExplanation(await ask("page/explain", { ...body, interactions: PAIRS }, signal));
  } catch (error) {
    if (signal.aborted || !error.status) return;
    byId("finding-pairs").hidden = true;
    report("problem", !shown.prediction && error);
    report("explanation-problem", shown.prediction && error);
    if (!shown.prediction) clear("prediction");
    if (!shown.explained) clear("explanation");
  }
}

for (const id of [...OPTIONS, "pairs"]) byId(id).addEventListener("change", () => refresh());
afterRestart.push(refresh);

