const { methods, examples } = JSON.parse(byId("data").textContent);
const MOST_EXAMPLES = 10; // on a page
const LONG = 150; // the rows of an example with more words scroll together

examples.forEach((example, index) => {
  const pieces = example.segments.flatMap((segment) => [...segment, " "]);
  const text = pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join("");
  example.id ??= String(index + 1);
  example.units = pieces.filter(Array.isArray).length;
  example.words = example.units * methods.length;
  example.searched = `${text} ${example.id} ${example.title} ${example.answer?.join("") ?? ""}`;
});

function truthTints(truth) {
  const low = truth.reduce((least, value) => Math.min(least, value), Infinity);
  const high = truth.reduce((most, value) => Math.max(most, value), -Infinity);
  return (value) => tint(COLOURS.truth, high > low ? (value - low) / (high - low) : Number(value > 0));
}

function sentence(pieces, scores, tints, plus) {
  const line = element("p", "");
  line.dir = "auto";
  for (const piece of pieces) {
    if (!Array.isArray(piece)) {
      line.append(piece);
      continue;
    }
    const score = scores[piece[1]] ?? null;
    const unit = element("span", score === null ? "unit unseen" : "unit", ...marked(piece[2] ?? piece.slice(0, 1)));
    if (score !== null) unit.style.background = tints(score);
    unit.dataset.score = score === null ? "not seen by the model" : (score > 0 ? plus : "") + score;
    line.append(unit);
  }
  return line;
}

// `tintsOf` returns the colour scale for the text at a position.
function row(example, label, value, scores, tintsOf) {
  const name = element("bdi", "", ...label.split(/(?<=[:,])/).flatMap((part) => [part, element("wbr", "")]));
  const texts = example.segments.flatMap((pieces, index) =>
    named(example.names[index], sentence(pieces, scores, tintsOf(index), scores === example.truth ? "" : "+")),
  );
  const words = element("div", "words", ...texts);
  return element("div", "row", element("div", "method", name), element("div", "value small", value), words);
}

function addLists(row, signed) {
  const lists = signed ? [topList("For", 1), topList("Against", -1)] : [topList("Strongest (no direction)", 1)];
  row.lastChild.before(element("div", "lists", ...lists));
  fillLists(row);
}

function article(example) {
  const facts = ["explaining ", element("bdi", "", example.title)];
  if (example.prediction) facts.push(`, ${example.prediction}`);
  if (example.disagreement !== null) facts.push(`, disagreement ${example.disagreement.toFixed(2)}`);
  if (example.units > LONG) facts.push("; scroll any row to read on");
  const id = element("bdi", "id", example.id);
  const title = element("h3", "", "Example ", id, "\u2003", element("span", "small", ...facts));
  const node = element("article", example.units > LONG ? "long" : "", title);
  if (example.answer) {
    const answer = Object.assign(element("p", "answer", ...marked(example.answer)), { dir: "auto" });
    node.append(...named("Answer", answer));
  }
  if (example.truth) {
    node.append(row(example, "ground truth", "", example.truth, () => truthTints(example.truth)));
    node.lastChild.classList.add("truth");
  }
  methods.forEach((method, index) => {
    const scores = example.scores[index];
    if (!scores) return;
    const value = example.metrics[index][byId("metric").value]?.toFixed(3).replace("-0.000", "0.000") ?? "-";
    // A question's scores would wash out the context's, so each of the two has its own scale.
    const own = (pieces) => pieces.filter(Array.isArray).map((piece) => scores[piece[1]] ?? 0);
    const side = (isContext) => example.segments.filter((_, text) => example.inContext[text] === isContext).flatMap(own);
    const [question, context] = [false, true].map((each) => scoreTints(example.answer ? side(each) : scores, method.signed, example.leastFull[index]));
    const tintsOf = (text) => (example.inContext[text] ? context : question);
    node.append(row(example, method.label, value, scores, tintsOf));
    node.lastChild.firstChild.title = method.spec;
    if (example.units > LONG_TEXT) addLists(node.lastChild, method.signed);
  });
  return node;
}

function scrollTogether({ target }) {
  // Rows that this function scrolls fire the event too, and must not scroll the first row back.
  if (target.followed === target.scrollTop) return;
  target.followed = undefined;
  for (const words of target.closest("article").querySelectorAll(".words")) {
    if (words !== target) words.followed = words.scrollTop = target.scrollTop;
  }
}

byId("list").addEventListener("scroll", scrollTogether, true);
browse({
  items: () => (byId("order").value === "file" ? examples : [...examples].sort((a, b) => b.disagreement - a.disagreement)),
  draw: article,
  menus: ["order", "metric"],
  mostItems: MOST_EXAMPLES,
  searchedParts: ".words p, .answer, h3 bdi",
});
