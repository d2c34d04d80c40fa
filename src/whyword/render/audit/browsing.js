// Shows a group of an audit's examples. The address holds the group, the search and the page.
const data = JSON.parse(byId("data").textContent);
const groups = new Map(Object.entries(data.groups));
const [FIRST_GROUP] = groups.keys();
const MOST_EXAMPLES = 20; // on a page
const PREVIEWED = 3;
const cellOption = new Option(); // the menu lists a cell of the confusion matrix only while it is shown
let shown = FIRST_GROUP;

for (const example of data.examples) {
  const predicted = example.verdicts.map((verdict) => verdict.predicted);
  example.searched = folded([...example.texts, example.id, example.labels, ...predicted, ...(example.cells ?? [])].join(" "));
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
  const [some, all] = [held.length, total].map((count) => count.toLocaleString("en"));
  const where = isCell(key) ? "in this cell" : "in the data";
  const count = held.length < total ? `showing ${some} of the ${all} ${where}` : `${some} ${held.length === 1 ? "row" : "rows"}`;
  byId("showing").replaceChildren(element("b", "", isolated(title(key))), `: ${count}.`);
}

function draw(page) {
  const { pattern, members: held } = groups.get(shown);
  showPage(page, (example) => article(example, pattern), held.length ? "No example matches" : "No example");
}

function filter(key, search, page) {
  shown = groups.has(key) ? key : FIRST_GROUP;
  cellOption.remove();
  if (isCell(shown)) byId("show").append(Object.assign(cellOption, { text: title(shown), value: shown }));
  byId("show").value = shown;
  if (byId("search").value !== search) byId("search").value = search;
  describe(shown);
  paginate(members(shown), MOST_EXAMPLES);
  if (page) draw(page);
}

function address() {
  const parts = { show: shown, search: byId("search").value, page: current && current + 1 };
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
}

function turnTo(page) {
  draw(page);
}

function remember(change) {
  if (address() !== location.hash) history[change](null, "", address());
  if (byId("examples").getBoundingClientRect().top < 0) byId("examples").scrollIntoView();
}

// Shows what the address names: a group of examples, or a part of the page, which is unfolded.
function follow() {
  const parts = new URLSearchParams(location.hash.slice(1));
  filter(parts.get("show"), parts.get("search") ?? "", Math.floor(parts.get("page")) - 1 || 0);
  const target = byId(parts.has("show") ? "examples" : location.hash.slice(1) || "top");
  if (!target) return;
  if (target instanceof HTMLDetailsElement) target.open = true;
  target.scrollIntoView();
  target.querySelector("h2, summary")?.focus({ preventScroll: true });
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
byId("show").addEventListener("change", () => {
  filter(byId("show").value, byId("search").value, 0);
  remember("pushState");
});
byId("search").addEventListener("input", () => {
  filter(shown, byId("search").value, 0);
  remember(location.hash.startsWith("#show=") ? "replaceState" : "pushState"); // not a step for each letter
});
for (const id of ["previous", "next"]) byId(id).addEventListener("click", () => remember("pushState"));
// A link to the present address fires no event, but the reader has scrolled away and expects to arrive.
document.addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow());
addEventListener("hashchange", follow);
follow();
