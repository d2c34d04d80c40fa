// The menu that drops or replaces a word of the explanation, or whatever unit that scores.
import { button, byId, focusOn, onClick, say } from "./dom.js";
import { editText } from "./editor.js";
import { nodeNear, redraws, unitAt } from "./explanation.js";
import { slice } from "./helpers.js";
import { current, edit } from "./history.js";
import { refreshes } from "./results.js";
import { ask, messageOf, superseding } from "./server.js";
import { model } from "./settings.js";
import { changed, textsOf } from "./versions.js";

const MARGIN = 8; // pixels between the menu and the window's edge
const LONGEST_WORD = 18; // characters. A longer unit gets a whole line of the menu.
const menu = byId("word-menu");
const field = byId("replacement");
const nextSuggestions = superseding();
let chosen; // the unit whose menu is open

const inItsText = ({ segment, start, end }) => ({ text: textsOf(current())[segment], start, end });

function attachTo(node) {
  chosen.node = node;
  node.classList.add("chosen");
  byId("word-score").textContent = `Score: ${node.dataset.score}`;
  const box = node.getBoundingClientRect();
  const left = Math.max(MARGIN, Math.min(box.left, document.documentElement.clientWidth - menu.offsetWidth - MARGIN));
  menu.style.cssText = `left:${left + scrollX}px;top:${box.bottom + scrollY + 6}px`;
}

function open(unit, isTouched = false) {
  close();
  chosen = unit;
  field.value = slice(inItsText(unit).text, unit.start, unit.end);
  menu.classList.toggle("wide", field.value.length > LONGEST_WORD);
  menu.hidden = false;
  attachTo(unit.node);
  menu.scrollIntoView({ block: "nearest" });
  if (model.fill_model) suggest(unit);
  if (isTouched) return; // a phone's keyboard would cover the menu
  field.focus();
  field.select();
}

// Closes the menu, and gives its focus back to the unit.
function close() {
  if (!chosen) return;
  const { node } = chosen;
  chosen = undefined;
  if (menu.contains(document.activeElement)) focusOn(node);
  node.classList.remove("chosen");
  menu.hidden = true;
  nextSuggestions();
  byId("suggestions").replaceChildren();
}

async function suggest(unit) {
  try {
    const words = await ask("page/suggest", inItsText(unit), nextSuggestions());
    byId("suggestions").replaceChildren(...words.map((word) => button(word, () => replace(unit, word))));
  } catch (error) {
    byId("suggestions").replaceChildren(messageOf(error) ?? "");
  }
}

async function drop(unit) {
  const version = current();
  try {
    const { text } = await ask("page/drop", inItsText(unit));
    if (version === current()) editText(unit.segment, text);
  } catch (error) {
    say("explanation-problem", messageOf(error));
  }
}

function replace(unit, replacement) {
  const { text, start, end } = inItsText(unit);
  if (replacement.trim()) editText(unit.segment, slice(text, 0, start) + replacement + slice(text, end));
  else drop(unit);
}

// The menu is at the end of the page, so Tab and Shift+Tab would leave it for a place far from the unit.
function leavesMenu({ key, shiftKey, target }) {
  const controls = [...menu.querySelectorAll("textarea, button:not([hidden])")];
  return key === "Tab" && target === controls.at(shiftKey ? 0 : -1);
}

refreshes.listen(close);
redraws.listen(() => {
  const node = chosen && nodeNear(chosen);
  if (node) attachTo(node);
  else close();
});
onClick("replace", () => replace(chosen, field.value));
onClick("drop", () => drop(chosen));
onClick("explain-tag", () => edit(changed(current(), { focus: [chosen.start, chosen.end] })));
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  replace(chosen, field.value);
});
document.addEventListener("keydown", (event) => {
  if (!chosen || !(event.key === "Escape" || leavesMenu(event))) return;
  event.preventDefault();
  close();
});
document.addEventListener("click", ({ target, pointerType }) => {
  if (menu.contains(target)) return;
  const unit = unitAt(target);
  if (unit && unit.node !== chosen?.node) open(unit, pointerType === "touch");
  else close();
});
byId("explanation").addEventListener("keydown", (event) => {
  const unit = unitAt(event.target);
  const action = { Enter: open, " ": open, Delete: drop, Backspace: drop }[event.key];
  if (!unit || !action) return;
  event.preventDefault();
  action(unit);
});
