// Shows a group of an audit's examples.
const data = JSON.parse(byId("data").textContent);
const groups = new Map(Object.entries(data.groups));
const MOST_EXAMPLES = 20; // on a page
const PREVIEWED = 3;
const cellOption = new Option();

for (const example of data.examples) {
  const predicted = example.verdicts.map((verdict) => verdict.predicted);
  example.searched = [...example.texts, example.id, example.labels, ...predicted, ...(example.cells ?? [])].join(" ");
  example.words = example.searched.length / 6;
}

const isCell = (key) => key.startsWith("cell-");
const members = (key) => groups.get(key).members.map((place) => data.examples[place]);

function title(key) {
  const [, truth, predicted] = key.split("-");
  return groups.get(key).title ?? `Labelled ${data.labels[truth]}, predicted ${data.labels[predicted]}`;
}

function describe(key) {
  const { members: held, total } = groups.get(key);
  const [some, all] = [held.length, total].map(withCommas);
  const where = isCell(key) ? "in this cell" : "in the data";
  const count = held.length < total ? `showing ${some} of the ${all} ${where}` : `${some} ${held.length === 1 ? "row" : "rows"}`;
  byId("showing").replaceChildren(element("b", "", isolated(title(key))), `: ${count}.`);
}

// The menu lists a cell of the confusion matrix only while the address names it.
function offerCell(parts) {
  const key = parts.get("show");
  cellOption.remove();
  if (groups.has(key) && isCell(key)) byId("show").append(Object.assign(cellOption, { text: title(key), value: key }));
}

function download() {
  const href = URL.createObjectURL(new Blob([data.csv], { type: "text/csv" }));
  Object.assign(element("a", ""), { href, download: "suspect-labels.csv" }).click();
}

for (const preview of document.querySelectorAll("[data-preview]")) {
  const models = preview.closest("#versus") ? 2 : 1;
  preview.append(...members(preview.dataset.preview).slice(0, PREVIEWED).map((example) => article(example, "", models)));
}
byId("show").append(...[...groups.keys()].filter((key) => !isCell(key)).map((key) => new Option(title(key), key)));
byId("sampled").textContent = data.sampled;
if (data.csvNote) Object.assign(byId("download-note"), { textContent: data.csvNote, hidden: false });
byId("download")?.addEventListener("click", download);
browse({
  items() {
    describe(byId("show").value);
    return members(byId("show").value);
  },
  draw: (example) => article(example, groups.get(byId("show").value).pattern),
  menus: ["show"],
  mostItems: MOST_EXAMPLES,
  searchedParts: ".words, .outcome bdi, .cells bdi",
  prepare: offerCell,
});
