// Reads the entries of the batch page, and offers a filter for what they hold.
const MOST_ENTRIES = 25; // on a page
const MOST_ANSWERS = 20; // in the filter
const entries = [...document.querySelectorAll('script[type="application/json"]')].flatMap((node) => {
  try {
    return JSON.parse(node.textContent);
  } catch {
    return [{ id: "", error: "The run stopped here. Run the same command to resume it." }];
  }
});
for (const entry of entries) {
  const segments = entry.methods?.[0].segments ?? [];
  const texts = segments.map((pieces) => pieces.map(([text, spaced]) => (spaced ? " " : "") + text).join(""));
  const answer = entry.answer?.runs.flatMap(([cut]) => cut).join("") ?? "";
  entry.searched = [entry.id, entry.error ?? "", answer, ...texts].join(" ");
  entry.words = segments.flat().length * (entry.methods?.length ?? 0);
}

const filters = new Map([["Every row", () => true]]);
function addFilters(name, labelsOf) {
  for (const label of [...new Set(entries.flatMap(labelsOf))].sort()) {
    filters.set(`${name} ${label}`, (entry) => labelsOf(entry).includes(label));
  }
}
addFilters("Predicted", (entry) => entry.predicted ?? []);
if (entries.some(({ predicted, target }) => predicted && String(predicted) !== target)) {
  addFilters("Explaining", (entry) => (entry.predicted ? [entry.target] : []));
}
// Most answers occur once, and the search finds those. The filter offers the most frequent of the others.
const counts = new Map();
for (const { answer, target } of entries) if (answer) counts.set(target, (counts.get(target) ?? 0) + 1);
for (const [target, count] of [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_ANSWERS)) {
  if (count > 1) filters.set(`${count} rows answer: ${target}`, (entry) => entry.target === target);
}
if (counts.size) {
  document.querySelector(".legend bdi").textContent = "the answer";
  byId("search").placeholder = byId("search").ariaLabel = "Search texts, answers and ids";
}
filters.set("With warnings", (entry) => entry.methods?.some((method) => method.warnings.length));
filters.set("Not explained", (entry) => "error" in entry);
byId("filter").replaceChildren(...[...filters.keys()].map((name) => new Option(shortened(name), name)));
byId("model").textContent = entries.find((entry) => entry.model)?.model ?? "";

// The legend names only what some row has.
const explained = entries.filter((entry) => entry.methods);
const methods = explained.flatMap((entry) => entry.methods);
const hasUnseen = methods.some(({ segments }) => segments.some((pieces) => pieces.some((piece) => !piece[3])));
const hasTested = methods.some(({ effects }) => effects);
[methods.some(({ signed }) => signed), methods.some(({ signed }) => !signed), hasUnseen, hasTested].forEach((isUsed, place) => {
  document.querySelector(".legend").children[place].hidden = !isUsed;
});
if (explained.some((entry) => entry.sides)) document.querySelector(".legend span").firstChild.data = "for the other label ";

browse({
  items: () => entries.filter(filters.get(byId("filter").value)),
  draw: article,
  menus: ["filter"],
  mostItems: MOST_ENTRIES,
  searchedParts: ".text, .answer, .id, .error",
});
