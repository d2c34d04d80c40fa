// Asks for the fewest edits that change the prediction, and applies one.
import { ranked } from "./comparing.js";
import { button, byId, focusOn, keepingFocus, onClick, setEnabled, small } from "./dom.js";
import { current, edit } from "./history.js";
import { predict, predictions, refreshes, shown } from "./results.js";
import { ask, messageOf, superseding } from "./server.js";
import { mostCalls, traits } from "./settings.js";
import { element } from "./shared.js";
import { spanAfterFlip } from "./spans.js";
import { changed, fieldsOf } from "./versions.js";

const FURTHER = 4; // times as many calls as the last search had
const OWN_ANSWER = { answer: null, reply: null, focus: null };
const NOT_THE_PHRASE = "A flip changes some part of the answer, which need not be the marked phrase.";
const [card, region] = [byId("flips-card"), byId("flips")];
const nextSearch = superseding();

function show(...parts) {
  keepingFocus(region, () => region.replaceChildren(...parts), () => region.querySelector("button"));
  card.hidden = false;
  card.scrollIntoView({ block: "nearest" });
}

function close() {
  nextSearch();
  if (card.contains(document.activeElement)) focusOn(byId("find-flips"));
  card.hidden = true;
}

// A flip changes the model's own answer, so a fixed one would hide its effect.
function apply(flip, record) {
  const subject = traits.labels_a_word ? { focus: spanAfterFlip(flip, record) } : OWN_ANSWER;
  edit(changed(current(), { text: flip.text, text_pair: flip.text_pair, ...subject }));
  byId("editor").scrollIntoView({ block: "nearest" });
}

// Returns the label to reach: whichever of the explained and the contrasted label the model does not predict.
function targetOf({ options, prediction }) {
  return [options.target, options.against].find((label) => label && label !== ranked(prediction)[0]);
}

// Returns why no flip can concern the answer that the user has fixed, if the model does not give that one.
async function obstacleIn({ version, prediction }, signal) {
  if (version.segments) return "Flips are found for a text or a pair of texts, and not for documents or messages.";
  if (!version.answer || prediction.unused.answer) return undefined;
  const [own] = ranked(await predict({ ...version, ...OWN_ANSWER }, signal));
  if (own.trim() === prediction.answer.trim()) return undefined;
  return `A flip changes the answer that the model gives, and it does not give yours. It answers "${own}".`;
}

function showObstacle(obstacle) {
  const useOwn = button("Let the model answer", () => edit(changed(current(), OWN_ANSWER)));
  show(element("p", "", obstacle), current().segments ? "" : useOwn);
}

function showFlips({ html, record }) {
  const found = Object.assign(element("div", ""), { innerHTML: html }); // the templates escape every text
  found.querySelectorAll(".flip button").forEach((each, number) => {
    each.addEventListener("click", () => apply(record.flips[number], record));
  });
  const further = Math.min(mostCalls, FURTHER * record.search.max_calls);
  found.querySelector("#look-further")?.addEventListener("click", () => findFlips(further));
  show(traits.writes && shown.prediction.focus ? small(NOT_THE_PHRASE, "p") : "", found);
}

async function findFlips(calls) {
  const signal = nextSearch();
  const { text, text_pair } = fieldsOf(shown.version);
  const focus = traits.labels_a_word ? shown.prediction.focus : undefined;
  const body = { text, text_pair, focus, target: targetOf(shown), max_calls: calls };
  show(small("Searching\u2026", "p"));
  try {
    const obstacle = await obstacleIn(shown, signal);
    if (obstacle) showObstacle(obstacle);
    else showFlips(await ask("page/flip", body, signal));
  } catch (error) {
    const problem = messageOf(error);
    if (problem) show(element("p", "error", problem));
  }
}

refreshes.listen(close);
for (const event of [refreshes, predictions]) event.listen(() => setEnabled("find-flips", shown.prediction));
onClick("find-flips", findFlips);
