const { colours, methods, examples } = JSON.parse(byId("data").textContent);
const MOST_EXAMPLES = 10; // on a page
const LONG = 150; // the rows of an example with more words scroll together

examples.forEach((example, index) => {
  const pieces = example.segments.flatMap((segment) => [...segment, " "]);
  const text = pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join("");
  example.id ??= String(index + 1);
  example.units = pieces.filter(Array.isArray).length;
  example.words = example.units * methods.length;
  example.searched = folded(`${text} ${example.id} ${example.target}`);
});

function tint(colour, strength) {
  return `rgb(${colour.map((channel) => Math.round(255 + (channel - 255) * strength))})`;
}

function scoreTints(scores, signed) {
  const largest = scores.reduce((most, score) => Math.max(most, Math.abs(score)), 0) || 1;
  const colour = (score) => (!signed ? colours.unsigned : score > 0 ? colours.for : colours.against);
  return (score) => tint(colour(score), Math.abs(score) / largest);
}

function truthTints(truth) {
  const low = truth.reduce((least, value) => Math.min(least, value), Infinity);
  const high = truth.reduce((most, value) => Math.max(most, value), -Infinity);
  return (value) => tint(colours.truth, high > low ? (value - low) / (high - low) : Number(value > 0));
}

function sentence(pieces, scores, tints) {
  const line = element("p", "");
  line.dir = "auto";
  for (const piece of pieces) {
    if (!Array.isArray(piece)) {
      line.append(piece);
      continue;
    }
    const score = scores[piece[1]] ?? null;
    const unit = element("span", score === null ? "unit unseen" : "unit", piece[0]);
    if (score !== null) unit.style.background = tints(score);
    unit.score = score;
    line.append(unit);
  }
  return line;
}

function row(example, label, value, scores, tints) {
  const name = element("bdi", "", ...label.split(/(?<=[:,])/).flatMap((part) => [part, element("wbr", "")]));
  const words = element("div", "words", ...example.segments.map((pieces) => sentence(pieces, scores, tints)));
  return element("div", "row", element("div", "method", name), element("div", "value small", value), words);
}

function article(example) {
  const facts = ["explaining ", element("bdi", "", example.target)];
  if (example.probability !== null) facts.push(`, probability ${example.probability.toFixed(3)}`);
  if (example.disagreement !== null) facts.push(`, disagreement ${example.disagreement.toFixed(2)}`);
  if (example.units > LONG) facts.push("; scroll any row to read on");
  const id = element("bdi", "id", example.id);
  const title = element("h3", "", "Example ", id, "\u2003", element("span", "small", ...facts));
  const node = element("article", example.units > LONG ? "long" : "", title);
  if (example.truth) {
    node.append(row(example, "ground truth", "", example.truth, truthTints(example.truth)));
    node.lastChild.classList.add("truth");
  }
  methods.forEach((method, index) => {
    const scores = example.scores[index];
    if (!scores) return;
    const value = example.metrics[index][byId("metric").value]?.toFixed(3).replace("-0.000", "0.000") ?? "-";
    node.append(row(example, method.label, value, scores, scoreTints(scores, method.signed)));
    node.lastChild.firstChild.title = method.spec;
  });
  return node;
}

function draw(page) {
  showPage(page, article, "No example matches");
  byId("tip").hidden = true;
}

function turnTo(page) {
  draw(page);
  if (byId("examples").getBoundingClientRect().top < 0) byId("examples").scrollIntoView();
}

function search() {
  const order = byId("order").value === "file" ? () => 0 : (a, b) => b.disagreement - a.disagreement;
  paginate([...examples].sort(order), MOST_EXAMPLES);
}

function showTip({ target }) {
  const tip = byId("tip");
  tip.hidden = target.score === undefined;
  if (tip.hidden) return;
  const { score } = target;
  const sign = score > 0 && !target.closest(".truth") ? "+" : "";
  tip.textContent = score === null ? "not seen by the model" : sign + score;
  const box = target.getBoundingClientRect();
  tip.style.left = `${Math.min(box.left, document.documentElement.clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${box.top - tip.offsetHeight - 3}px`;
}

function scrollTogether({ target }) {
  // Rows that this function scrolls fire the event too, and must not scroll the first row back.
  if (target.followed === target.scrollTop) return;
  target.followed = undefined;
  for (const words of target.closest("article").querySelectorAll(".words")) {
    if (words !== target) words.followed = words.scrollTop = target.scrollTop;
  }
}

byId("search").addEventListener("input", search);
byId("order").addEventListener("input", search);
byId("metric").addEventListener("input", () => draw(current));
byId("list").addEventListener("scroll", scrollTogether, true);
document.addEventListener("pointerover", showTip);
search();
