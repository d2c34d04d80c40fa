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
  entry.searched = folded([entry.id, entry.error ?? "", answer, ...texts].join(" "));
  entry.words = segments.flat().length * (entry.methods?.length ?? 0);
}

const filters = new Map([["Every row", () => true]]);
for (const target of [...new Set(entries.flatMap((entry) => (entry.answer ? [] : (entry.target ?? []))))].sort()) {
  filters.set(`Label ${target}`, (entry) => entry.target === target);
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

function withData(node, data) {
  Object.assign(node.dataset, data);
  return node;
}

function paragraph(className, ...children) {
  return Object.assign(element("p", className, ...children), { dir: "auto" });
}

function sentence(pieces, tints, bySentence) {
  const line = paragraph("text");
  pieces.forEach(([text, gap, score, colour, cut], index) => {
    const unit = element("span", colour ? "unit" : "unit unseen", ...marked(cut ?? [text]));
    if (colour) unit.style.background = tints(parseFloat(score));
    withData(unit, bySentence ? { score, sentences: bySentence[index] } : { score });
    line.append(gap === 2 ? element("br", "") : gap ? " " : "", unit);
  });
  return line;
}

// Returns the empty top lists of one text.
function lists(name, text, signed) {
  const sides = signed ? ["for", "against"] : ["strongest (no direction)"];
  return sides.map((side, index) =>
    withData(element("div", "top", element("b", "", `${name}: ${side}`)), { text, sign: index ? -1 : 1 }),
  );
}

function row({ spec, segments, warnings, names = [], signed, sentences }, answers) {
  const name = element("div", "small", spec.split(":")[0]);
  name.title = spec;
  const top = answers ? names.flatMap((each, index) => lists(each, index, signed)) : [];
  // A question's scores would wash out the context's, so each of the two has its own scale.
  const tintsOf = (pieces) => scoreTints((answers ? pieces : segments.flat()).map((piece) => parseFloat(piece[2]) || 0), signed);
  const texts = segments.flatMap((pieces, index) => named(names[index], sentence(pieces, tintsOf(pieces), sentences?.[index])));
  const notes = warnings.map((message) => element("div", "warning", `Warning: ${message}`));
  const node = element("div", "row", name, element("div", "", ...top, ...texts, ...notes));
  fillLists(node);
  return withData(node, signed ? { signed } : {});
}

function choice(tag, children, data) {
  const node = withData(element(tag, "choice", ...children), data);
  return Object.assign(node, { role: "button", tabIndex: 0, ariaPressed: tag === "button" });
}

function heading({ question, runs, caption, button, hint }, scales) {
  const parts = runs.flatMap(([cut, index, own]) =>
    own ? choice("span", marked(cut), { index, caption: own }) : marked(cut),
  );
  const showing = Object.assign(element("b", "showing", caption), { role: "status" });
  const offer = button ? [choice("button", [button], { caption }), ` ${hint} `] : [];
  return [
    ...(question ? named("Question", paragraph("", question)) : []),
    ...named("Answer", paragraph("answer", ...parts)),
    element("p", "small", ...offer, showing, ` ${scales}`),
  ];
}

function article(entry) {
  const title = element("h2", "", element("bdi", "id", entry.id));
  if (entry.answer) {
    return element("article", "", title, ...heading(entry.answer, entry.scales), ...entry.methods.map((each) => row(each, true)));
  }
  title.append(entry.id && ": ");
  if ("error" in entry) {
    title.append("not explained");
    return element("article", "", title, element("div", "error", entry.error));
  }
  title.append(element("bdi", "", entry.title ?? entry.target), " ", element("span", "small", entry.prediction));
  if (entry.label) title.append(element("span", "small", "; true label ", element("bdi", "", entry.label)));
  return element("article", "", title, ...entry.methods.map((each) => row(each, false)));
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
