// Draws one row of an audit, with each model's prediction and its explanation.
const isolated = (text) => element("bdi", "", text);
const textOf = (piece) => (Array.isArray(piece) ? piece[0] : piece);

// Cuts a text that starts at `offset` at the edges of the spans, and marks what lies inside them.
function withMarks(text, offset, spans) {
  const nodes = [];
  let position = 0;
  for (const [start, end] of spans) {
    const [low, high] = [Math.max(0, start - offset), Math.min(text.length, end - offset)];
    if (low >= high) continue;
    nodes.push(text.slice(position, low), element("mark", "found", text.slice(low, high)));
    position = high;
  }
  return [...nodes, text.slice(position)];
}

// A piece is plain text, or a unit and its score. What `pattern` matches is marked.
function paragraph(pieces, pattern, tints) {
  const matches = pattern ? [...pieces.map(textOf).join("").matchAll(new RegExp(pattern, "giu"))] : [];
  const spans = matches.map((match) => [match.index, match.index + match[0].length]);
  const line = Object.assign(element("p", tints ? "words explained" : "words"), { dir: "auto" });
  let offset = 0;
  for (const piece of pieces) {
    const nodes = withMarks(textOf(piece), offset, spans);
    offset += textOf(piece).length;
    line.append(...(Array.isArray(piece) ? [unit(nodes, piece[1], tints)] : nodes));
  }
  return line;
}

function unit(nodes, score, tints) {
  const node = element("span", score === null ? "unit unseen" : "unit", ...nodes);
  node.dataset.score = score === null ? "not seen by the model" : (score > 0 ? "+" : "") + score;
  if (score !== null) node.style.background = tints(score);
  return node;
}

function tintsOf(scores, { signed, swapped }) {
  const tints = scoreTints(scores, signed);
  return (score) => tints(swapped ? -score : score);
}

function paragraphs(example, pattern, verdict) {
  const { pieces = [] } = verdict;
  const scores = pieces.flat().filter(Array.isArray).map((piece) => piece[1] ?? 0);
  const tints = pieces.length ? tintsOf(scores, verdict) : null;
  const names = example.texts.length > 1 ? ["First text", "Second text"] : [];
  return example.texts.flatMap((text, index) => named(names[index], paragraph(pieces[index] ?? [text], pattern, tints)));
}

function strongest(verdict) {
  return verdict.sides.filter(([, , words]) => words.length).map(([sign, side, words]) => {
    const name = element("b", "unit", isolated(side));
    name.style.background = tintsOf([2], verdict)(sign);
    const listed = words.flatMap(([word, score]) => [" ", element("span", "listed", isolated(word), element("span", "small", `\u00a0${score}`))]);
    return element("div", "top", name, ...listed);
  });
}

function outcome(verdict, who) {
  const judged = verdict.right === undefined ? [] : [" ", element("span", verdict.right ? "right" : "wrong", verdict.right ? "right" : "wrong")];
  return element("div", "outcome", `${who} predicts `, element("b", "", isolated(verdict.predicted)), ...judged);
}

function explanation(example, verdict, pattern) {
  if (!verdict.pieces) return paragraphs(example, pattern, verdict);
  return [element("div", "part question", isolated(verdict.question)), ...paragraphs(example, pattern, verdict), ...strongest(verdict)];
}

function article(example, pattern, models = 2) {
  const verdicts = example.verdicts.slice(0, models);
  const facts = ["Row ", element("bdi", "id", example.id)];
  if (example.labels) facts.push(", labelled ", element("b", "", isolated(example.labels)));
  if (example.suggested) facts.push(" (suspect; suggested: ", isolated(example.suggested), ")");
  const outcomes = verdicts.map((verdict, index) => outcome(verdict, ["The model", "The second model"][index]));
  const node = element("article", "", element("div", "outcome", ...facts));
  if (verdicts[1]?.pieces) {
    const sides = verdicts.map((verdict, index) => element("div", "", outcomes[index], ...explanation(example, verdict, pattern)));
    node.append(element("div", "pair", ...sides));
  } else {
    node.append(...outcomes, ...explanation(example, verdicts[0], pattern));
  }
  const notes = [...(example.cells ?? []), ...(example.note ? [example.note] : [])];
  node.append(element("div", "small", ...notes.flatMap((note, index) => [index ? " \u00b7 " : "", isolated(note)])));
  return node;
}

