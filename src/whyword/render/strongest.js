// Lists the strongest words of a drawn text, each linked to its place.
const LONG_TEXT = {{ LONG_TEXT }}; // a text of more units has its strongest words above it
const all = (node, selector) => [...node.querySelectorAll(selector)];
const scoreOf = (unit) => parseFloat(unit.dataset.score) || 0;
let linkedWords = 0;

function withData(node, data) {
  Object.assign(node.dataset, data);
  return node;
}

function shortened(text) {
  const letters = [...text];
  return letters.length > {{ LONGEST_LISTED }} ? `${letters.slice(0, {{ LONGEST_LISTED - 1 }}).join("").trimEnd()}\u2026` : text;
}

function linkTo(unit) {
  unit.id ||= `word-${++linkedWords}`;
  return Object.assign(element("a", "word-link", element("bdi", "", shortened(unit.textContent))), { href: `#${unit.id}` });
}

// Returns an empty list for `fillLists`. With `text`, it lists the words of only that text of the row.
const topList = (name, sign, text) => withData(element("div", "top", element("b", "top-name", name)), text === undefined ? { sign } : { sign, text });

// Fills each top list of a method's row from the scores that its texts show.
// Where deletions were run, only the words that were deleted are listed, each with the effect in its note.
function fillLists(row) {
  const isTested = row.querySelector(".tested") && !row.matches(".one-sentence");
  for (const list of all(row, "[data-sign]")) {
    list.classList.toggle("stacked", Boolean(isTested));
    const strength = (unit) => list.dataset.sign * scoreOf(unit);
    const units = all(all(row, ".text")[list.dataset.text] ?? row, isTested ? ".tested" : "[data-score]").filter((unit) => strength(unit) > 0);
    const top = units.sort((a, b) => strength(b) - strength(a)).slice(0, {{ MOST_LISTED }}).map((unit) => {
      const parts = [linkTo(unit), "\u00a0", element("span", "small", unit.dataset.score)];
      const effect = isTested ? [" ", element("span", "small nowrap", `(${unit.dataset.note.split("\n")[0]})`)] : [];
      return element("span", isTested ? "listed own-line" : "listed", ...("text" in list.dataset ? parts.reverse() : parts), ...effect);
    });
    const listed = top.length ? top : [element("span", "listed small", "none")];
    list.replaceChildren(list.firstChild, ...listed.flatMap((each) => [" ", each]));
  }
}

