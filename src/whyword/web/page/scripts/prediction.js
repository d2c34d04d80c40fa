// Draws the prediction, and how it differs from the pinned version's.
import { obstacleToComparing, ranked, taggedWord } from "./comparing.js";
import { button, byId, keepingFocus, say, setBusy, small } from "./dom.js";
import { counted, slice } from "./helpers.js";
import { current, edit } from "./history.js";
import { pinChanges, pinned } from "./pin.js";
import { predictions, refreshes, shown } from "./results.js";
import { isScore, model, traits } from "./settings.js";
import { element, marked } from "./shared.js";
import { changed } from "./versions.js";

const MOST_BARS = 5;
const region = byId("prediction");

const setFields = (fields) => edit(changed(current(), fields));
const percent = (number) => `${100 * Math.max(0, Math.min(1, number))}%`;

function change(now, before) {
  if (before === undefined) return "";
  const sign = now < before ? "\u2212" : "+";
  return element("span", "small change", `${sign}${Math.abs(now - before).toFixed(4)} from pinned`);
}

function bar(label, value, before, isFirst) {
  const track = element("span", "track");
  if (!isScore || label === "cosine similarity") {
    track.append(Object.assign(element("span", "fill"), { style: `width:${percent(value)}` }));
    if (before !== undefined) track.append(Object.assign(element("span", "pin"), { style: `left:${percent(before)}` }));
  }
  const [name, figure] = [element("bdi", "label", label), element("span", "value", value.toFixed(4))];
  return element("div", isFirst ? "bar first" : "bar", name, track, figure, change(value, before));
}

// Of many labels, only the likeliest get a bar, and those that are explained or pinned.
function bars({ prediction, options }, before) {
  const wanted = [options.target, options.against, before && ranked(before)[0]];
  const order = ranked(prediction);
  const isWanted = (label, rank) => rank < MOST_BARS || wanted.includes(label);
  const labels = order.length <= MOST_BARS ? model.labels : order.filter(isWanted);
  const drawn = labels.map((label) => {
    const name = traits.compares ? `${prediction.similarity ?? "cosine"} similarity` : label;
    return bar(name, prediction.probabilities[label], before?.probabilities[label], label === order[0]);
  });
  const rest = order.length - labels.length;
  return [
    element("div", "bars", ...drawn),
    rest ? small(`and ${counted(rest, "less likely label")}`, "p") : "",
    "score" in prediction ? small(`Raw score ${prediction.score.toFixed(4)}`, "p") : "",
  ];
}

// Returns the button that switches between a fixed answer and whatever the model answers.
function answerSwitch({ version, prediction }) {
  if (version.answer && !prediction.unused.answer) {
    return button("Let the model answer", () => setFields({ answer: null, reply: null }), "switch");
  }
  if (!prediction.answer) return "";
  const keep = button("Keep this answer", () => setFields({ answer: prediction.answer, reply: null }), "switch");
  return Object.assign(keep, { title: "Follow this answer's probability as you edit" });
}

// A server that cannot score an answer gives no `score`. The probability is then a share of key words.
function answerFigures({ score, probabilities }, before, hasPhrase) {
  if (score === undefined) {
    const [[share], [earlier]] = [probabilities, before?.probabilities ?? {}].map(Object.values);
    return [small(`Share of its key words that the model gives: ${share.toFixed(2)}`), change(share, earlier)];
  }
  const figures = `${score.toFixed(3)}, probability ${Math.exp(score).toPrecision(3)}`;
  const subject = hasPhrase ? "The marked phrase has log-probability" : "Log-probability";
  return [small(`${subject} ${figures}`), change(score, before?.score)];
}

function answerParts(results, before) {
  const { answer = ranked(results.prediction)[0], focus } = results.prediction;
  const hasPhrase = focus && traits.writes;
  const parts = hasPhrase
    ? [slice(answer, 0, focus[0]).trimStart(), slice(answer, ...focus), slice(answer, focus[1])]
    : [answer.trim()];
  return [
    Object.assign(element("p", "answer", ...marked(parts)), { dir: "auto" }),
    element("div", "buttons", ...answerFigures(results.prediction, before, hasPhrase), answerSwitch(results)),
  ];
}

function entityParts(results) {
  const { entities, focus } = results.prediction;
  const buttons = entities.map((span) => {
    const entity = button(slice(results.version.text, ...span), () => setFields({ focus: span }), span);
    return Object.assign(entity, { className: "entity", ariaPressed: String(span) === String(focus) });
  });
  return [
    element("div", "buttons", small(buttons.length ? "Entities" : "The model finds no entity."), ...buttons),
    element("p", "", "The tag of ", element("b", "", element("bdi", "", taggedWord(results)))),
  ];
}

function partsOf(results) {
  if (!results.prediction) return results.missing ? [small(results.missing, "p")] : [];
  const obstacle = pinned?.prediction && obstacleToComparing(results, pinned);
  const before = obstacle ? undefined : pinned?.prediction;
  const notes = [...results.prediction.notes, ...Object.values(results.prediction.unused), obstacle];
  return [
    ...(traits.labels_a_word ? entityParts(results) : []),
    ...(traits.answers ? answerParts(results, before) : bars(results, before)),
    ...notes.filter(Boolean).map((note) => element("p", "warning", note)),
  ];
}

function draw(results) {
  keepingFocus(region, () => region.replaceChildren(...partsOf(results)));
  say("problem", results.prediction ? "" : results.problem);
  setBusy(region, false);
}

refreshes.listen(() => setBusy(region, true));
predictions.listen(draw);
pinChanges.listen(() => shown.prediction && draw(shown));
