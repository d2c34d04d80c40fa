// Draws the explanation. Across a redraw it keeps the reader's place: the focus, and what is unfolded or scrolled.
import { byId, keepingFocus, say, setBusy, withSameKey } from "./dom.js";
import { announcer } from "./helpers.js";
import { explanations, refreshes } from "./results.js";

const region = byId("explanation");
let drawn; // the server's reply that the region shows
let places = new Map(); // from the element of each unit to its {segment, start, end}

// Tells when the region has new elements.
export const redraws = announcer();

// Returns the unit that an element belongs to, as its `node` and its place. An outdated unit has no known place.
export function unitAt(target) {
  const node = target.closest(".unit");
  return region.ariaBusy === "false" && places.get(node) ? { node, ...places.get(node) } : undefined;
}

// Returns the element of the unit that now stands at a place, or else of the last one before it.
export function nodeNear({ segment, start }) {
  return [...places].findLast(([, place]) => place?.segment === segment && place.start <= start)?.[0];
}

function keepingTranscript(draw) {
  const folds = () => [...region.querySelectorAll("details")];
  const nameOf = (fold) => fold.querySelector(".speaker")?.textContent;
  const unfolded = folds().filter(({ open }) => open).map(nameOf);
  const scrolled = region.querySelector(".transcript")?.scrollTop;
  draw();
  for (const fold of folds()) fold.open ||= unfolded.includes(nameOf(fold));
  // conversation.js scrolls a new transcript to its end, in a microtask that comes before this one.
  queueMicrotask(() => {
    const isChosen = region.querySelector('.sentence[aria-pressed="true"]'); // then its sources are in view
    if (scrolled !== undefined && !isChosen) region.querySelector(".transcript")?.scrollTo(0, scrolled);
  });
}

function redraw(explained) {
  const focusedPlace = places.get(document.activeElement);
  const draw = () => {
    region.innerHTML = explained?.html ?? ""; // the templates escape every text
    places = new Map([...region.querySelectorAll(".text .unit")].map((node, at) => [node, explained.places[at]]));
  };
  const successorOf = (old) => (focusedPlace ? nodeNear(focusedPlace) : withSameKey(old, region));
  keepingFocus(region, () => keepingTranscript(draw), successorOf);
  drawn = explained;
}

function show({ prediction, explained, isDraft, coming, problem }) {
  // A draft is shorter than the tested explanation, and the buttons below must not jump at each key.
  region.style.minHeight = isDraft ? `${region.offsetHeight}px` : "";
  const isNew = explained !== drawn;
  if (isNew) redraw(explained);
  setBusy(region, false);
  byId("coming").textContent = coming ?? "";
  say("explanation-problem", prediction ? problem : "");
  if (isNew) redraws.tell(explained);
}

refreshes.listen(() => setBusy(region, true));
explanations.listen(show);
