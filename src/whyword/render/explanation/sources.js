// Lets the reader choose a sentence of an answer, and shows each method's scores for that sentence.
// The data is in the page: each unit's `data-sentences` holds its score for each sentence, separated by "|".
const all = (node, selector) => [...node.querySelectorAll(selector)];
const scoreOf = (unit) => parseFloat(unit.dataset.score) || 0;

function shortened(text) {
  const letters = [...text];
  return letters.length > {{ LONGEST_LISTED }} ? `${letters.slice(0, {{ LONGEST_LISTED - 1 }}).join("").trimEnd()}\u2026` : text;
}

function listed(unit) {
  const text = element("bdi", "", shortened(unit.textContent));
  return element("span", "listed whole", element("span", "small", unit.dataset.score), "\u00a0", text);
}

// Fills each top list of a method's row from the scores that its text shows.
function fillLists(row) {
  for (const list of all(row, "[data-sign]")) {
    const strength = (unit) => list.dataset.sign * scoreOf(unit);
    const units = all(all(row, ".text")[list.dataset.text], ".unit").filter((unit) => strength(unit) > 0);
    const top = units.sort((a, b) => strength(b) - strength(a)).slice(0, {{ MOST_LISTED }}).map(listed);
    list.replaceChildren(list.firstChild, ...(top.length ? top : [element("span", "listed small", "none")]));
  }
}

function showScores(row, index) {
  const hasSentences = Boolean(row.querySelector("[data-sentences]"));
  row.classList.toggle("unchanged", !hasSentences && index !== undefined);
  if (!hasSentences) return;
  for (const units of all(row, ".text").map((text) => all(text, ".unit"))) {
    for (const unit of units) {
      unit.whole ??= { score: unit.dataset.score, style: unit.style.cssText };
      unit.dataset.score = unit.dataset.sentences.split("|")[index] ?? unit.whole.score;
    }
    const tints = scoreTints(units.map(scoreOf), "signed" in row.dataset);
    for (const unit of units) {
      const unseen = unit.classList.toggle("unseen", isNaN(parseFloat(unit.dataset.score)));
      unit.style.cssText = index === undefined ? unit.whole.style : unseen ? "" : `background:${tints(scoreOf(unit))}`;
    }
  }
  const units = all(row, ".unit");
  all(row, "td:first-child").forEach((cell, place) => (cell.textContent = units[place].dataset.score));
  fillLists(row);
}

function choose(choice) {
  const group = choice.closest("section, article");
  const chosen = choice.ariaPressed === "true" ? group.querySelector("button.choice") : choice;
  for (const each of all(group, ".choice")) each.ariaPressed = each === chosen;
  group.querySelector(".showing").textContent = chosen.dataset.caption;
  for (const row of all(group, ".row")) showScores(row, chosen.dataset.index);
}

document.addEventListener("click", ({ target }) => target.closest(".choice") && choose(target.closest(".choice")));
document.addEventListener("keydown", (event) => {
  if (!event.target.matches("span.choice") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  choose(event.target);
});

