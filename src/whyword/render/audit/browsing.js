// Shows a group of an audit's examples.
const data = JSON.parse(byId("data").textContent);
const groups = new Map(Object.entries(data.groups));
const MOST_EXAMPLES = 20; // on a page
const PREVIEWED = 3;
const cellOption = new Option();

for (const example of data.examples) {
  const predicted = example.verdicts.map((verdict) => verdict.predicted);
  const values = (example.cells ?? []).map(([, value]) => value);
  example.searched = [...example.texts, example.id, example.labels, ...predicted, ...values].join(" ");
  example.words = example.searched.length / 6;
}

const isCell = (key) => key.startsWith("cell-");
const members = (key) => groups.get(key).members.map((place) => withEdit(data.examples[place], key));

// In the group of a brittle edit, a row is shown and searched together with its edited text.
function withEdit(example, key) {
  const edit = example.edits?.[key];
  if (!edit) return example;
  const edited = edit.after.map((runs) => runs.map(([text]) => text).join(""));
  return { ...example, edit, searched: [example.searched, ...edited, edit.verdict.predicted].join(" ") };
}

function title(key) {
  const [, truth, predicted] = key.split("-");
  return groups.get(key).title ?? `Labelled ${data.labels[truth]}, predicted ${data.labels[predicted]}`;
}

function describe(key) {
  const { members: held, total, ids } = groups.get(key);
  const [some, all] = [held.length, total].map(withCommas);
  const where = isCell(key) ? "in this cell" : "in the data";
  const count = held.length < total ? `showing ${some} of the ${all} ${where}` : `${some} ${held.length === 1 ? "row" : "rows"}`;
  byId("showing").replaceChildren(element("b", "", isolated(title(key))), `: ${count}.`);
  const inRecord = ids === null ? " The JSON record has their ids." : "";
  byId("rest").textContent = held.length < total ? `The other ${withCommas(total - held.length)} did not fit into this page.${inRecord}` : "";
  Object.assign(byId("download-ids"), { hidden: !ids, textContent: total > 1 ? `Download the ids of all ${all}` : "Download its id" });
}

// The menu lists a cell of the confusion matrix only while the address names it.
function offerCell(parts) {
  const key = parts.get("show");
  cellOption.remove();
  if (groups.has(key) && isCell(key)) byId("show").append(Object.assign(cellOption, { text: title(key), value: key }));
}

function download(table, name) {
  const href = URL.createObjectURL(new Blob([table], { type: "text/csv" }));
  Object.assign(element("a", ""), { href, download: name }).click();
}

for (const preview of document.querySelectorAll("[data-preview]")) {
  const models = preview.closest("#versus") ? 2 : 1;
  preview.append(...members(preview.dataset.preview).slice(0, PREVIEWED).map((example) => article(example, "", models)));
}
byId("show").append(...[...groups.keys()].filter((key) => !isCell(key)).map((key) => new Option(title(key), key)));
byId("sampled").textContent = data.sampled;
for (const button of document.querySelectorAll("[data-sheet]")) {
  const { csv, note } = data.sheets[button.dataset.sheet];
  Object.assign(byId(`${button.id}-note`), { textContent: note, hidden: !note });
  button.addEventListener("click", () => download(csv, `${button.dataset.sheet}.csv`));
}
byId("download-ids").addEventListener("click", () => download(groups.get(byId("show").value).ids, `${byId("show").value}-ids.csv`));
browse({
  items() {
    describe(byId("show").value);
    return members(byId("show").value);
  },
  draw: (example) => article(example, groups.get(byId("show").value).pattern, 2, example.edit),
  menus: ["show"],
  mostItems: MOST_EXAMPLES,
  searchedParts: ".words, .outcome bdi, .cells .value",
  prepare: offerCell,
});
