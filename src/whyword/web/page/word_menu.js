// Drops or replaces a word of the explanation. Its place is known only while the explanation is the current one.
const menu = byId("word-menu");
const drawnWords = () => [...byId("explanation").querySelectorAll(".text .unit")];
const sliceOf = ({ field, start, end }) => ({ text: current()[field], start, end });
const nextSuggestions = superseding();
let chosen; // the word whose menu is open: its element, its number among the drawn words, and its place
let edited; // the word whose place takes the keyboard's focus once the edit is explained

function wordAt(target) {
  const node = target.closest(".unit");
  const number = drawnWords().indexOf(node);
  const place = shown.explained?.places[number];
  return place && { node, number, field: FIELDS[place.segment], ...place };
}

function openWordMenu(word, isTouched) {
  closeWordMenu();
  chosen = word;
  word.node.classList.add("chosen");
  byId("replacement").value = slice(current()[word.field], word.start, word.end);
  byId("word-score").textContent = `Score: ${word.node.dataset.score}`;
  menu.hidden = false;
  const box = word.node.getBoundingClientRect();
  const left = Math.max(8, Math.min(box.left, document.documentElement.clientWidth - menu.offsetWidth - 8));
  menu.style.cssText = `left:${left + scrollX}px;top:${box.bottom + scrollY + 6}px`;
  menu.scrollIntoView({ block: "nearest" });
  if (model.fill_model) suggest(word);
  if (isTouched) return; // a phone's keyboard would cover the menu
  byId("replacement").focus();
  byId("replacement").select();
}

async function suggest(word) {
  const suggestions = await ask("page/suggest", sliceOf(word), nextSuggestions()).catch(() => []);
  if (word !== chosen) return;
  byId("suggestions").replaceChildren(...suggestions.map((suggestion) => {
    const button = Object.assign(element("button", "", suggestion), { type: "button" });
    button.addEventListener("click", () => replace(word, suggestion));
    return button;
  }));
}

function closeWordMenu() {
  nextSuggestions();
  byId("suggestions").replaceChildren();
  chosen?.node.classList.remove("chosen");
  chosen = undefined;
  menu.hidden = true;
}

function editAt(word, fields) {
  edit(changed(fields));
  edited = word;
}

async function drop(word) {
  const version = current();
  try {
    const { text } = await ask("page/drop", sliceOf(word));
    if (version === current()) editAt(word, { [word.field]: text });
  } catch (error) {
    report("explanation-problem", error);
  }
}

function replace(word, replacement) {
  const { text, start, end } = sliceOf(word);
  if (!replacement.trim()) return drop(word);
  editAt(word, { [word.field]: slice(text, 0, start) + replacement + slice(text, end) });
}

// Calls a function that draws the words anew, and gives the focus and the open menu back to their word.
function keepingWordFocus(draw) {
  const { number, segment } = edited ?? wordAt(document.activeElement) ?? {};
  draw();
  const words = drawnWords();
  const word = words.findLast((_, n) => n <= number && shown.explained.places[n]?.segment === segment);
  edited = undefined;
  if (chosen) (chosen.node = words[chosen.number]).classList.add("chosen");
  if (!word || document.activeElement !== document.body) return;
  word.tabIndex = 0;
  word.focus({ preventScroll: true });
}

menu.addEventListener("submit", (event) => {
  event.preventDefault();
  replace(chosen, byId("replacement").value);
});
byId("drop").addEventListener("click", () => drop(chosen));
byId("explain-tag").addEventListener("click", () => editAt(chosen, { focus: [chosen.start, chosen.end] }));
menu.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  chosen.node.tabIndex = 0;
  chosen.node.focus();
  closeWordMenu();
});
document.addEventListener("click", (event) => {
  const word = wordAt(event.target);
  if (word && word.node !== chosen?.node) openWordMenu(word, event.pointerType === "touch");
  else if (!menu.contains(event.target)) closeWordMenu();
});
byId("explanation").addEventListener("keydown", (event) => {
  const word = wordAt(event.target);
  const action = { Enter: openWordMenu, " ": openWordMenu, Delete: drop, Backspace: drop }[event.key];
  if (!word || !action) return;
  event.preventDefault();
  action(word);
});

