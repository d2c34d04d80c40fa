// Draws a reply of /api/predict, and how it differs from the pinned version's.
const MOST_BARS = 5;

const signed = (number) => `${number < 0 ? "\u2212" : "+"}${Math.abs(number).toFixed(4)}`;
const ranked = ({ probabilities }) => Object.keys(probabilities).sort((a, b) => probabilities[b] - probabilities[a]);

// Says a prediction in a few words.
function summary(prediction) {
  const [label] = ranked(prediction);
  if (traits.answers) return `"${label}", log-probability ${prediction.score.toFixed(3)}`;
  return `${label} ${prediction.probabilities[label].toFixed(4)}`;
}

function change(now, before) {
  return before === undefined ? "" : element("span", "small change", `${signed(now - before)} from pinned`);
}

function bar(label, value, before, isFirst) {
  const track = element("span", "track");
  const percent = (number) => `${100 * Math.max(0, Math.min(1, number))}%`;
  if (!isScore || label === "cosine similarity") {
    track.append(element("span", "fill"));
    track.firstChild.style.width = percent(value);
    if (before !== undefined) track.append(Object.assign(element("span", "pin"), { style: `left:${percent(before)}` }));
  }
  const name = element("bdi", "label", label);
  return element("div", isFirst ? "bar first" : "bar", name, track, element("span", "value", value.toFixed(4)), change(value, before));
}

function bars(prediction, before) {
  const wanted = [byId("target").value, byId("against").value, before && ranked(before)[0]];
  const order = ranked(prediction);
  const labels = order.length <= MOST_BARS ? model.labels : order.filter((l, rank) => rank < MOST_BARS || wanted.includes(l));
  const name = (l) => (traits.compares ? `${prediction.similarity ?? "cosine"} similarity` : l);
  const drawn = labels.map((l) => bar(name(l), prediction.probabilities[l], before?.probabilities[l], l === order[0]));
  const rest = order.length - labels.length;
  return [element("div", "bars", ...drawn), rest ? element("p", "small", `and ${counted(rest, "less likely label")}`) : ""];
}

function answerParts(prediction, before, version) {
  const { answer = ranked(prediction)[0], focus, score } = prediction;
  const hasPhrase = focus && traits.writes;
  const parts = hasPhrase ? [slice(answer, 0, focus[0]).trimStart(), slice(answer, ...focus), slice(answer, focus[1])] : [answer.trim()];
  const isComparable = before && ranked(before)[0] === ranked(prediction)[0];
  const caption = `${hasPhrase ? "The marked phrase has log" : "Log"}-probability ${score.toFixed(3)}, probability ${Math.exp(score).toPrecision(3)}`;
  const numbers = element("div", "buttons", element("span", "small", caption));
  numbers.append(isComparable ? change(score, before.score) : before ? element("span", "small change", "The pinned version explains another answer or phrase.") : "");
  if (!version.answer && "answer" in prediction) {
    const keep = Object.assign(element("button", "", "Keep this answer"), { title: "Follow this answer's probability as you edit" });
    keep.addEventListener("click", () => edit(changed({ answer })));
    numbers.append(keep);
  }
  return [Object.assign(element("p", "answer", ...marked(parts)), { dir: "auto" }), numbers];
}

function entityButtons({ entities, focus }, { text }) {
  const buttons = entities.map((span) => {
    const button = element("button", "entity", slice(text, ...span));
    button.ariaPressed = String(span) === String(focus);
    button.addEventListener("click", () => edit(changed({ focus: span })));
    return button;
  });
  const word = element("p", "", "The tag of ", element("b", "", element("bdi", "", slice(text, ...focus))));
  return [element("div", "buttons", element("span", "small", buttons.length ? "Entities" : "The model finds no entity."), ...buttons), word];
}

function drawPrediction({ prediction, version }) {
  const before = pinned?.prediction;
  const parts = traits.answers ? answerParts(prediction, before, version) : bars(prediction, before);
  if (tags) parts.unshift(...entityButtons(prediction, version));
  if ("score" in prediction && !traits.answers) parts.push(element("p", "small", `Raw score ${prediction.score.toFixed(4)}`));
  byId("prediction").replaceChildren(...parts);
}

