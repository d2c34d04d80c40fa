// Draws one entry of the batch page.
function paragraph(className, ...children) {
  return Object.assign(element("p", className, ...children), { dir: "auto" });
}

function sentence(pieces, tints, bySentence, effects) {
  const line = paragraph("text");
  pieces.forEach(([text, gap, score, colour, cut], index) => {
    const unit = element("span", colour ? "unit" : "unit unseen", ...marked(cut ?? [text]));
    if (colour) unit.style.background = tints(parseFloat(score));
    withData(unit, bySentence ? { score, sentences: bySentence[index] } : { score });
    if (effects?.[index]) withData(unit, { note: effects[index] }).classList.add("tested");
    line.append(gap ? " " : "", gap === 2 ? element("br", "") : "", unit);
  });
  return line;
}

// Returns the empty top lists. An answer's context and question each have their own.
function lists({ signed, names = [] }, entry) {
  const sides = !signed ? ["Strongest (no direction)"] : (entry.sides?.map((label) => `For ${label}`) ?? ["For", "Against"]);
  const both = (name, text) => sides.map((side, index) => topList(name(side), index ? -1 : 1, text));
  return entry.answer ? names.flatMap((name, text) => both((side) => `${name}: ${side.toLowerCase()}`, text)) : both(String);
}

const methodName = ({ spec, settings }) => Object.assign(element("div", "small", [spec.split(":")[0], ...settings].join(", ")), { title: spec });

function row(method, entry) {
  const { segments, warnings, names = [], signed, leastFull, notes, effects, sentences, pairs } = method;
  // A question's scores would wash out the context's, so each of the two has its own scale.
  const tintsOf = (pieces) => scoreTints((entry.answer ? pieces : segments.flat()).map((piece) => parseFloat(piece[2]) || 0), signed, leastFull);
  const body = element("div", "", ...segments.flatMap((pieces, index) => named(names[index], sentence(pieces, tintsOf(pieces), sentences?.[index], effects?.[index]))));
  const leads = entry.answer || segments.flat().length > LONG_TEXT;
  body[leads ? "prepend" : "append"](
    ...(leads ? lists(method, entry) : []),
    ...notes.map((note) => element("p", "small remark", note)),
    pairs ? pairList(pairs, all(body, ".unit")) : "",
    ...warnings.map((message) => element("div", "warning", element("b", "", "Warning:"), ` ${message}`)),
  );
  const node = element("div", "row", methodName(method), body);
  fillLists(node);
  return withData(node, signed ? { signed, leastFull } : { leastFull });
}

function choice(tag, children, data) {
  const node = withData(element(tag, "choice", ...children), data);
  return Object.assign(node, { role: "button", tabIndex: 0, ariaPressed: tag === "button" });
}

function heading({ question, runs, caption, button, hint, prefix }, scales) {
  const parts = runs.flatMap(([cut, index, caption]) =>
    caption ? Object.assign(choice("span", marked(cut), { index, caption }), { id: `${prefix}s${index + 1}` }) : marked(cut),
  );
  const showing = Object.assign(element("b", "showing", caption), { role: "status" });
  const offer = button ? [choice("button", [button], { caption }), ` ${hint} `] : [];
  return [
    ...(question ? named("Question", paragraph("", question)) : []),
    ...named("Answer", paragraph("answer", ...parts)),
    element("p", "small", ...offer, showing, ` ${scales}`),
  ];
}

const fact = (name, ...value) => [element("span", "fact", element("span", "small", name), " ", ...value), " "];

// Returns the model's output, what is explained and the true label, each under its name.
function facts(entry) {
  const side = (label, colour) => Object.assign(element("bdi", "side", label), { style: `background:var(--${colour})` });
  const [target, other] = entry.sides ?? [];
  const explained = entry.sides && !entry.title ? [side(target, "for"), " rather than ", side(other, "against")] : [element("bdi", "", entry.title ?? entry.target)];
  return [
    ...fact("prediction", element("bdi", "", entry.prediction)),
    ...fact("explaining", element("b", "", ...explained)),
    ...(entry.label ? fact("true label", element("bdi", "", entry.label)) : []),
  ];
}

function article(entry) {
  const title = element("h2", "", element("bdi", "id", entry.id));
  if ("error" in entry) {
    title.append(entry.id && ": ", "not explained");
    return element("article", "", title, element("div", "error", entry.error));
  }
  const top = element("div", "heading", entry.id && title, ...(entry.shownModel ? fact("model", element("bdi", "", entry.shownModel)) : []));
  if (entry.conversation) {
    top.append(methodName(entry.methods[0]));
    // conversation.html drew it, and has escaped the users' text.
    return element("article", "", top, Object.assign(element("div", ""), { innerHTML: entry.conversation }));
  }
  const rows = entry.methods.map((method) => row(method, entry));
  if (entry.answer) return element("article", "", top, ...heading(entry.answer, entry.scales), ...rows);
  top.append(...facts(entry));
  return element("article", "", top, ...rows);
}

