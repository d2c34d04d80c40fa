// Asks for the prediction and the explanation of the current version. Each change aborts the requests of the
// last one, so a stale reply is never drawn, and the model is free for the new text.
import { painted } from "./dom.js";
import { announcer, pause } from "./helpers.js";
import { current, edits } from "./history.js";
import { optionChanges, options } from "./options.js";
import { ask, messageOf, superseding } from "./server.js";
import { draftMethod, readsLists, readsWholeTexts, traits } from "./settings.js";
import { fieldsOf, textsOf } from "./versions.js";

const PAIRS = 5;
const TYPING_PAUSE = 250; // milliseconds without a key, after which slow or paid work starts
const TESTING = "These are first estimates. Testing the strongest by deleting them\u2026";
const FINDING_PAIRS = "Finding the pairs of words that matter most together\u2026";
const nextRefresh = superseding();
let isInsideWord = false; // whether the last key left a word unfinished, so that the next key is near

// The `version` and `options` that were last asked about, and what is known of them so far:
//   prediction, explained  The server's replies.
//   isDraft                Whether `explained` is a quick estimate, which the tested scores will replace.
//   coming                 What the page still waits for, in words.
//   missing, problem       What the user must still type, or why the server refused.
export let shown = {};

// These tell when `shown` is begun anew, when its prediction is settled, and each time its explanation is.
export const [refreshes, predictions, explanations] = [announcer(), announcer(), announcer()];

export const predict = (version, signal) => ask("page/predict", fieldsOf(version), signal);

// Leaves out the fields that the prediction could not use, such as a phrase that the answer no longer has.
export function explain({ version, prediction, options: { pairs, ...chosen } }, signal) {
  const fields = Object.entries(fieldsOf(version)).filter(([name]) => !(name in prediction.unused));
  const extras = { by_sentence: traits.writes, interactions: pairs ? PAIRS : undefined };
  return ask("page/explain", { ...Object.fromEntries(fields), ...chosen, ...extras }, signal);
}

// Returns the explanations to ask for in turn, from the quickest to the one that the options name.
function stagesOf(chosen) {
  const withoutPairs = { ...chosen, pairs: false };
  const draft = { options: { ...withoutPairs, method: draftMethod }, coming: TESTING, isDraft: true };
  return [
    ...(draftMethod && !chosen.method ? [draft] : []),
    ...(chosen.pairs ? [{ options: withoutPairs, coming: FINDING_PAIRS }] : []),
    { options: chosen },
  ];
}

function missingIn(version) {
  const [text, second] = textsOf(version).map((each) => each.trim());
  if (version.segments) return undefined;
  if (!text) return "Type a text to see what the model makes of it.";
  if (second || traits.least_segments < 2) return undefined;
  return `Type a ${traits.segment_names[1]}${traits.compares ? " to compare" : ""}.`;
}

async function askInStages(isTyped, signal) {
  const typingPause = isTyped && pause(TYPING_PAUSE);
  if (readsWholeTexts && readsLists) await typingPause; // one call of such a language model is slow already
  shown.prediction ??= await predict(shown.version, signal);
  predictions.tell(shown);
  await painted(); // the model would take the processor from the browser
  for (const [number, { options, coming, isDraft }] of stagesOf(shown.options).entries()) {
    if (number > 0 || readsWholeTexts || isInsideWord) await typingPause;
    signal.throwIfAborted();
    const explained = await explain({ ...shown, options }, signal);
    Object.assign(shown, { explained, coming, isDraft });
    explanations.tell(shown);
  }
}

function endWith(reason) {
  Object.assign(shown, reason, { coming: undefined });
  if (!shown.prediction) predictions.tell(shown);
  explanations.tell(shown);
}

async function refresh(version, isTyped) {
  const signal = nextRefresh();
  shown = { version, options: options(), prediction: shown.version === version ? shown.prediction : undefined };
  refreshes.tell();
  const missing = missingIn(version);
  if (missing) return endWith({ missing });
  try {
    await askInStages(isTyped, signal);
  } catch (error) {
    const problem = messageOf(error);
    if (problem) endWith({ problem });
  }
}

const noteKey = ({ data }) => (isInsideWord = /^[\p{L}\p{M}\p{N}]*$/u.test(data ?? ""));

document.addEventListener("input", noteKey, { capture: true });
edits.listen(refresh);
optionChanges.listen(() => refresh(current(), false));
