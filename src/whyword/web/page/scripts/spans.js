// Follows a span of a text through edits. A span is [start, end], in code points.
import { slice } from "./helpers.js";

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

function commonStart(one, other) {
  let count = 0;
  while (count < Math.min(one.length, other.length) && one[count] === other[count]) count += 1;
  return count;
}

// Returns where the span stands after an edit, or null if the edit reached across its edge.
// A span whose word was erased stays, empty, and takes in the word that is typed there.
export function movedSpan([start, end], oldText, newText) {
  const [before, after] = [[...oldText], [...newText]];
  const growth = after.length - before.length;
  const keptStart = commonStart(before, after);
  const keptEnd = before.length - commonStart(before.toReversed(), after.toReversed()); // `before` is kept from here
  if (keptStart >= end && end > start) return wholeWords([start, end], newText, keptStart === end);
  if (keptStart >= start && keptEnd <= end && end + growth >= start) return wholeWords([start, end + growth], newText);
  if (keptStart >= end) return [start, end];
  return keptEnd <= start ? wholeWords([start + growth, end + growth], newText, keptEnd === start) : null;
}

// Widens a span that an edit has touched to the words that it overlaps. Without any, it becomes empty.
function wholeWords([start, end], text, isTouched = true) {
  if (!isTouched) return [start, end];
  const [from, to] = [start, end].map((offset) => slice(text, 0, offset).length);
  const isOverlapped = ({ index, segment }) => index < to && from < index + segment.length && segment.trim();
  const words = from < to ? [...WORDS.segment(text)].filter(isOverlapped) : [];
  if (!words.length) return [end, end];
  const edges = [words[0].index, words.at(-1).index + words.at(-1).segment.length];
  return edges.map((offset) => [...text.slice(0, offset)].length);
}

// Returns where a flip's `focus` stands in its edited text. A flip also mends the spaces around its edits,
// so the place is found by the characters before it that are not white space.
export function spanAfterFlip({ text, edits }, original) {
  const visible = (part) => [...part.replace(/\s/g, "")].length;
  const [start, end] = original.focus;
  const earlier = edits.filter((each) => each.end <= start);
  const growth = (each) => visible(each.with) - visible(slice(original.text, each.start, each.end));
  const before = earlier.reduce((count, each) => count + growth(each), visible(slice(original.text, 0, start)));
  const moved = [...text].flatMap((character, offset) => (visible(character) ? [offset] : []))[before];
  return [moved, moved + end - start];
}
