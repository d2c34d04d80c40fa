// Lets the reader choose a sentence of an answer, and shows each method's scores for that sentence.
// The data is in the page: each unit's `data-sentences` holds its score for each sentence, separated by "|".
{% include "strongest.js" %}
function showScores(row, index) {
  const hasSentences = Boolean(row.querySelector("[data-sentences]"));
  row.classList.toggle("unchanged", !hasSentences && index !== undefined);
  if (!hasSentences) return;
  row.classList.toggle("one-sentence", index !== undefined); // the pairs are those of the whole answer
  for (const units of all(row, ".text").map((text) => all(text, ".unit"))) {
    for (const unit of units) {
      unit.whole ??= { score: unit.dataset.score, note: unit.dataset.note ?? "", style: unit.style.cssText };
      unit.dataset.score = unit.dataset.sentences.split("|")[index] ?? unit.whole.score;
      unit.dataset.note = index === undefined ? unit.whole.note : "";
    }
    const tints = scoreTints(units.map(scoreOf), "signed" in row.dataset, Number(row.dataset.leastFull));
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

