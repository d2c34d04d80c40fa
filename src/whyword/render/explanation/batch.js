const MOST_ENTRIES = 25; // on a page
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
  entry.searched = folded([entry.id, entry.error ?? "", ...texts].join(" "));
  entry.words = segments.flat().length * (entry.methods?.length ?? 0);
}

const filters = new Map([["Every row", () => true]]);
for (const target of [...new Set(entries.flatMap((entry) => entry.target ?? []))].sort()) {
  filters.set(`Label ${target}`, (entry) => entry.target === target);
}
filters.set("With warnings", (entry) => entry.methods?.some((method) => method.warnings.length));
filters.set("Not explained", (entry) => "error" in entry);
byId("filter").replaceChildren(...[...filters.keys()].map((name) => new Option(name, name)));
byId("model").textContent = entries.find((entry) => entry.model)?.model ?? "";

function sentence(pieces) {
  const line = element("p", "text");
  line.dir = "auto";
  for (const [text, spaced, score, colour] of pieces) {
    const unit = element("span", colour ? "unit" : "unit unseen", text);
    unit.dataset.score = score;
    unit.style.background = colour ?? "";
    line.append(spaced ? " " : "", unit);
  }
  return line;
}

function row({ spec, segments, warnings }) {
  const name = element("div", "small", spec.split(":")[0]);
  name.title = spec;
  const notes = warnings.map((message) => element("div", "warning", `Warning: ${message}`));
  return element("div", "row", name, element("div", "", ...segments.map(sentence), ...notes));
}

function article(entry) {
  const title = element("h2", "", element("bdi", "id", entry.id), entry.id && ": ");
  if ("error" in entry) {
    title.append("not explained");
    return element("article", "", title, element("div", "error", entry.error));
  }
  title.append(element("bdi", "", entry.target), " ", element("span", "small", entry.prediction));
  return element("article", "", title, ...entry.methods.map(row));
}

function turnTo(page) {
  showPage(page, article, "Nothing matches");
  byId("page").value = current + 1;
  scrollTo(0, 0);
}

const search = () => paginate(entries.filter(filters.get(byId("filter").value)), MOST_ENTRIES);
byId("search").addEventListener("input", search);
byId("filter").addEventListener("input", search);
byId("page").addEventListener("change", () => turnTo(Math.floor(byId("page").value) - 1));
search();
