// Holds the versions that Undo and Redo step through.
import { announcer } from "./helpers.js";
import { example } from "./settings.js";
import { store, stored } from "./storage.js";
import { textsOf } from "./versions.js";

const ONE_STEP = 1000; // milliseconds. Keys that follow each other more closely are undone together.
const MOST_VERSIONS = 200;
const MOST_CHARACTERS = 1_000_000; // in all versions, since a browser stores only a few million for an address
let { versions, position } = stored.history ?? { versions: [example], position: 0 };
let lastKey = -Infinity;

// Tells of each new current version, and whether it was typed.
export const edits = announcer();

export const current = () => versions[position];

export const canStep = (by) => position + by in versions;

// Makes a version the current one. Unless it goes on the last one's typing, that one can be brought back.
export function edit(version, isTyped = false) {
  const goesOn = isTyped && performance.now() - lastKey < ONE_STEP;
  versions = latest([...versions.slice(0, goesOn ? position : position + 1), version]);
  moveTo(versions.length - 1, isTyped);
}

export function step(by) {
  if (canStep(by)) moveTo(position + by, false);
}

function moveTo(newPosition, isTyped) {
  position = newPosition;
  lastKey = isTyped ? performance.now() : -Infinity;
  store({ history: { versions, position } });
  edits.tell(current(), isTyped);
}

// Returns as many of the latest versions as there is room for, but at least two.
function latest(all) {
  let room = MOST_CHARACTERS;
  const fits = (version, age) => {
    for (const text of textsOf(version)) room -= text.length;
    return age < 2 || (age < MOST_VERSIONS && room >= 0);
  };
  return all.toReversed().filter(fits).toReversed();
}
