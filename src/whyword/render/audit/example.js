// Draws one row of an audit, with each model's prediction and its explanation.
const isolated = (text) => element("bdi", "", text);

// A piece is plain text, or a unit and its score. What `pattern` matches is marked.
function paragraph(pieces, pattern, tints) {
  const nodes = pieces.map((piece) => (Array.isArray(piece) ? unit(...piece, tints) : piece));
  const line = Object.assign(element("p", tints ? "words explained" : "words", ...nodes), { dir: "auto" });
  if (pattern) markMatches(line, pattern);
  return line;
}

function unit(text, score, tints) {
  const node = element("span", score === null ? "unit unseen" : "unit", text);
  node.dataset.score = score === null ? "not seen by the model" : (score > 0 ? "+" : "") + score;
  if (score !== null) node.style.background = tints(score);
  return node;
}

function tintsOf(scores, { signed, leastFull, swapped }) {
  const tints = scoreTints(scores, signed, leastFull);
  return (score) => tints(swapped ? -score : score);
}

function paragraphs(example, pattern, verdict) {
  const { pieces = [] } = verdict;
  const scores = pieces.flat().filter(Array.isArray).map((piece) => piece[1] ?? 0);
  const tints = pieces.length ? tintsOf(scores, verdict) : null;
  const names = example.texts.length > 1 ? data.segmentNames : [];
  return example.texts.flatMap((text, index) => named(names[index], paragraph(pieces[index] ?? [text], pattern, tints)));
}

// A word that lies past the shown part of a text has no place to link to.
function strongest(verdict, units) {
  return verdict.sides.filter(([, , words]) => words.length).map(([sign, side, words]) => {
    const name = element("b", "unit top-name", isolated(side));
    name.style.background = tintsOf([2], verdict)(sign);
    const listed = words.flatMap(([word, score]) => {
      const place = units.find((unit) => !unit.id && scoreOf(unit) === Number(score) && unit.textContent.startsWith(word.replace(/\u2026$/, "")));
      return [" ", element("span", "listed", place ? linkTo(place) : isolated(word), element("span", "small", `\u00a0${score}`))];
    });
    return element("div", "top", name, ...listed);
  });
}

function outcome(verdict, who) {
  const judged = verdict.right === undefined ? [] : [" ", element("span", verdict.right ? "right" : "wrong", verdict.right ? "right" : "wrong")];
  return element("div", "outcome", `${who} predicts `, element("b", "", isolated(verdict.predicted)), ...judged);
}

function explanation(example, verdict, pattern) {
  if (!verdict.pieces) return paragraphs(example, pattern, verdict);
  const texts = paragraphs(example, pattern, verdict);
  const units = texts.flatMap((text) => all(text, ".unit"));
  const lists = strongest(verdict, units);
  return [element("div", "part question", isolated(verdict.question)), ...(units.length > LONG_TEXT ? [...lists, ...texts] : [...texts, ...lists])];
}

// A row before and after an edit. Each passage is a list of runs, and the runs that differ are marked.
function editedPair(example, { before, after, verdict }) {
  const passage = (runs) => Object.assign(element("p", "words", ...runs.map(([text, differs]) => (differs ? element("mark", "found", text) : text))), { dir: "auto" });
  const side = (each, who, passages) => element("div", "", outcome(each, who), ...passages.map(passage));
  return element("div", "pair", side(example.verdicts[0], "Before the edit, the model", before), side(verdict, "After the edit, it", after));
}

function teachers(rows) {
  const passage = (runs) => Object.assign(element("div", "", runs.map(([text]) => text).join("")), { dir: "auto" });
  const quote = ([caption, passages]) => element("div", "quotes", element("div", "quote", ...passages.map(passage), element("div", "small", caption)));
  return element("details", "teachers", element("summary", "small", "The training rows that taught this error"), ...rows.map(quote));
}

function article(example, pattern, models = 2, edit = null) {
  const verdicts = example.verdicts.slice(0, models);
  const facts = ["Row ", element("bdi", "id", example.id)];
  if (example.labels) facts.push(", labelled ", element("b", "", isolated(example.labels)));
  if (example.suggested) facts.push(" (suspect; suggested: ", isolated(example.suggested), ")");
  const outcomes = verdicts.map((verdict, index) => outcome(verdict, ["The model", "The second model"][index]));
  const node = element("article", "", element("div", "outcome", ...facts));
  if (edit) {
    node.append(editedPair(example, edit));
  } else if (verdicts[1]?.pieces) {
    const sides = verdicts.map((verdict, index) => element("div", "", outcomes[index], ...explanation(example, verdict, pattern)));
    node.append(element("div", "pair", ...sides));
  } else {
    node.append(...outcomes, ...explanation(example, verdicts[0], pattern));
  }
  if (example.teachers && !edit) node.append(teachers(example.teachers));
  const cells = (example.cells ?? []).map(([column, value]) => [isolated(column), ": ", element("bdi", "value", value)]);
  const notes = [...cells, ...(example.notes ?? []).map((note) => [note])];
  node.append(element("div", "small cells", ...notes.flatMap((note, index) => [index ? " \u00b7 " : "", ...note])));
  return node;
}

