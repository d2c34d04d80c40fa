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
  entry.searched = [entry.id, entry.error ?? "", answer, ...(entry.texts ?? texts)].join(" ");
  entry.words = entry.conversation ? entry.searched.length / 12 : segments.flat().length * (entry.methods?.length ?? 0);
}

// A row names its model if the page has several, and those settings of its method in which rows differ.
const explained = entries.filter((entry) => entry.methods);
const models = new Set(explained.map((entry) => entry.model));
const optionsOf = (spec) => spec.match(/:(.*)/s)?.[1].split(",") ?? [];
const specs = [...new Set(explained.flatMap((entry) => entry.methods.map(({ spec }) => spec)))];
const settings = new Map(
  specs.map((spec) => {
    const alike = specs.filter((other) => other.split(":")[0] === spec.split(":")[0]).map(optionsOf);
    return [spec, optionsOf(spec).filter((option) => !alike.every((options) => options.includes(option)))];
  }),
);
for (const entry of explained) {
  entry.shownModel = models.size > 1 ? entry.model : "";
  for (const method of entry.methods) method.settings = settings.get(method.spec);
}

const filters = new Map([["Every row", () => true]]);
function addFilters(name, labelsOf) {
  for (const label of [...new Set(entries.flatMap(labelsOf))].sort()) {
    filters.set(`${name} ${label}`, (entry) => labelsOf(entry).includes(label));
  }
}
if (entries.some(({ wrong }) => typeof wrong === "boolean")) filters.set("Wrong predictions", (entry) => entry.wrong);
const unmatched = entries.filter(({ wrong }) => wrong === null);
if (unmatched.length) {
  addFilters("Labelled", (entry) => entry.label ? [entry.label] : []);
  const count = `${withCommas(unmatched.length)} ${unmatched.length > 1 ? "rows" : "row"}`;
  const textContent = `In ${count} the true label, such as ${unmatched[0].label}, is none of the model's. The prediction counts as neither right nor wrong there.`;
  Object.assign(byId("unmatched"), { textContent, hidden: false });
}
if (entries.some(({ unsourced }) => typeof unsourced === "boolean")) filters.set("With something unsourced", (entry) => entry.unsourced);
if (models.size > 1) addFilters("Model", (entry) => entry.model ? [entry.model] : []);
addFilters("Predicted", (entry) => entry.predicted ?? []);
if (entries.some(({ predicted, target }) => predicted && String(predicted) !== target)) {
  addFilters("Explaining", (entry) => (entry.predicted ? [entry.target] : []));
}
// Most answers occur once, and the search finds those. The filter offers the most frequent of the others.
const counts = new Map();
for (const { answer, conversation, target } of entries) if (answer || conversation) counts.set(target, (counts.get(target) ?? 0) + 1);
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
byId("model").textContent = [...models].join(", ");

// The legend names only what some row has.
const methods = explained.flatMap((entry) => (entry.conversation ? [] : entry.methods));
byId("about-scores").hidden = !methods.length;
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
