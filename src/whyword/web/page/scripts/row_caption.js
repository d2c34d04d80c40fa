// Draws what the list of rows shows of one row.
import { small } from "./dom.js";
import { element, patternsOf } from "./shared.js";

const LONGEST_EXCERPT = 160; // characters
const MOST_DECIMALS = 12;

// Writes three digits of a probability's distance from 0 or 1, so that 0.9991 and 0.99998 do not both read 1.00.
function figure(probability) {
  const distance = Math.min(probability, 1 - probability);
  const decimals = distance > 0 ? 2 - Math.floor(Math.log10(distance)) : 0;
  return probability.toFixed(Math.min(MOST_DECIMALS, decimals));
}

// Returns the start of a text, or the passage around the searched phrase, which is marked.
function excerpt(text, patterns) {
  const match = patterns && (patterns.whole.exec(text) ?? patterns.anywhere.exec(text));
  const [start, end] = match ? [match.index, match.index + match[0].length] : [0, 0];
  const [before, after] = [[...text.slice(0, start)], [...text.slice(end)]];
  const lead = before.length > LONGEST_EXCERPT / 2 ? ["\u2026", ...before.slice(-LONGEST_EXCERPT / 2)] : before;
  const room = LONGEST_EXCERPT - lead.length;
  const rest = after.length > room ? [...after.slice(0, room), "\u2026"] : after;
  const found = match ? element("mark", "found", match[0]) : "";
  return Object.assign(element("span", "excerpt", lead.join(""), found, rest.join("")), { dir: "auto" });
}

// A list is known by what the user first asked. Below that comes a segment that matches the search, or the answer.
function textsToShow({ text, text_pair, segments, answer }, patterns) {
  if (!segments) return [text, text_pair];
  const asked = segments.find(({ role }) => role === "user" || role === "question") ?? segments[0];
  const matching = patterns && segments.find((each) => each !== asked && patterns.anywhere.test(each.text));
  return [asked.text, matching?.text ?? answer];
}

// Of a model that may give several labels, a true one that it missed has its probability too.
function factsOf({ id, labels, predictions, probabilities, error }) {
  const withFigure = (label) => `${label}\u00a0${figure(probabilities[label])}`;
  const givesOne = predictions?.length === 1 && labels.length === 1;
  const isMissed = (label) => predictions && !givesOne && !predictions.includes(label) && label in probabilities;
  const truth = labels.map((label) => (isMissed(label) ? withFigure(label) : label)).join(", ");
  const predicted = predictions && `predicted ${predictions.map(withFigure).join(", ") || "no label"}`;
  return [String(id), truth && `true ${truth}`, predicted, error].filter(Boolean).join(" \u00b7 ");
}

export function rowContent(row, search) {
  const patterns = search.trim() ? patternsOf(search) : undefined;
  const caption = small(factsOf(row));
  if (row.wrong) caption.prepend(element("b", "wrong", "Error "));
  return [...textsToShow(row, patterns).filter(Boolean).map((text) => excerpt(text, patterns)), caption];
}
