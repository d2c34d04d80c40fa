// Reads the server's predictions, and decides whether two of them can be compared.
import { slice } from "./helpers.js";
import { traits } from "./settings.js";

// Returns a prediction's labels, the likeliest first. A model that answers has one, which is the answer.
export function ranked({ probabilities }) {
  return Object.keys(probabilities).sort((a, b) => probabilities[b] - probabilities[a]);
}

export const taggedWord = ({ version, prediction }) => slice(version.text, ...prediction.focus);

// Says a prediction in a few words.
export function summary(results) {
  const { probabilities, score } = results.prediction;
  const [label] = ranked(results.prediction);
  if (traits.answers && score === undefined) return `"${label}"`;
  if (traits.answers) return `log-probability ${score.toFixed(3)} for "${label}"`;
  return `${traits.labels_a_word ? `"${taggedWord(results)}" is ` : ""}${label} ${probabilities[label].toFixed(4)}`;
}

// Returns why the figures of the pinned version say nothing about the current one's, if they do not.
export function obstacleToComparing(current, pinned) {
  if (traits.answers && ranked(current.prediction)[0] !== ranked(pinned.prediction)[0]) {
    return "The pinned version explains another answer or phrase, so the two are not compared.";
  }
  if (traits.labels_a_word && !isSameWord(current, pinned)) {
    return `The pinned version explains another word, "${taggedWord(pinned)}", so the two are not compared.`;
  }
}

// A word that a text repeats is told from its repetitions by how many come before it.
function isSameWord(one, other) {
  const word = taggedWord(one);
  const earlier = ({ version, prediction }) => slice(version.text, 0, prediction.focus[0]).split(word).length;
  return word === taggedWord(other) && earlier(one) === earlier(other);
}
