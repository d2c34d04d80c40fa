// Shows a word's score on hover, tap or focus. A word is any element with `data-score`, also one that is added
// later, and its `data-note` follows the score. Each text is one stop for Tab, and the arrow keys move within it.
{
  const WORD = "[data-score]";
  const MARGIN = 8; // pixels between the tooltip and the window's edge
  const tip = Object.assign(element("div", ""), { id: "tip", role: "tooltip", hidden: true });
  const wordsOf = (text) => [...text.children].filter((child) => child.matches(WORD));
  let shown, shownAt;

  const hide = () => {
    shown?.classList.remove("pointed");
    shown?.removeAttribute("aria-describedby");
    shown = undefined;
    tip.hidden = true;
  };

  // `pointer` picks the line, if the word runs over several.
  const show = (word, pointer) => {
    hide();
    if (!word) return;
    const lines = [...word.getClientRects()];
    const box = lines.find((line) => pointer && line.bottom >= pointer.clientY) ?? lines[0];
    if (!box || box.bottom < 0 || box.top > innerHeight) return;
    [shown, shownAt] = [word, word.getBoundingClientRect()];
    word.classList.add("pointed");
    word.setAttribute("aria-describedby", tip.id);
    tip.textContent = [word.dataset.score, word.dataset.note].filter(Boolean).join("\n");
    tip.hidden = false;
    const room = document.documentElement.clientWidth - tip.offsetWidth - MARGIN;
    const above = box.top - tip.offsetHeight - 4;
    tip.style.left = `${Math.max(MARGIN, Math.min(box.left + (box.width - tip.offsetWidth) / 2, room))}px`;
    tip.style.top = `${above >= MARGIN ? above : box.bottom + 4}px`;
  };

  // The tooltip follows a word that the keyboard reached, and otherwise closes as soon as the word moves.
  const afterScroll = () => {
    const { x, y } = shown?.getBoundingClientRect() ?? {};
    if (shown && (x !== shownAt.x || y !== shownAt.y)) show(shown.matches(":focus-visible") && shown);
  };

  const moveTo = (word) => {
    for (const other of wordsOf(word.parentElement)) other.removeAttribute("tabindex");
    word.tabIndex = 0;
    word.focus({ preventScroll: true });
  };

  const step = (event) => {
    if (event.key === "Escape") hide();
    if (!event.target.matches(WORD) || event.altKey || event.ctrlKey || event.metaKey) return;
    const words = wordsOf(event.target.parentElement);
    const place = words.indexOf(event.target);
    const right = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const next = { ArrowRight: place + right, ArrowLeft: place - right, Home: 0, End: words.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    words[next]?.scrollIntoView({ block: "nearest" });
    if (words[next]) moveTo(words[next]);
  };

  // A link to a word leaves the address alone, because that holds the page's search.
  const click = (event) => {
    const link = event.target.closest("a[href^='#']");
    const word = link && document.getElementById(link.hash.slice(1));
    if (!word?.matches(WORD)) return show(event.target.closest(WORD), event);
    event.preventDefault();
    word.closest("details")?.setAttribute("open", "");
    word.scrollIntoView({ block: "center" });
    moveTo(word);
    show(word);
  };

  const addTabStops = () => {
    if (shown && !shown.isConnected) hide();
    const texts = new Set([...document.querySelectorAll(WORD)].map((word) => word.parentElement));
    for (const words of [...texts].map(wordsOf)) {
      if (!words.some((word) => word.tabIndex === 0)) words[0].tabIndex = 0;
    }
  };

  const hover = (event) => {
    const word = event.target.closest(WORD);
    if (event.pointerType === "mouse" && word !== shown) show(word, event);
  };

  document.body.append(tip);
  document.addEventListener("pointermove", hover);
  document.documentElement.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && hide());
  document.addEventListener("click", click);
  document.addEventListener("keydown", step);
  document.addEventListener("focusin", ({ target }) => target.matches(`${WORD}:focus-visible`) && show(target));
  document.addEventListener("focusout", ({ target }) => target === shown && hide());
  document.addEventListener("scroll", afterScroll, true);
  addEventListener("resize", afterScroll);
  new MutationObserver((changes) => changes.some(({ target }) => target !== tip) && addTabStops())
    .observe(document.body, { childList: true, subtree: true });
  addTabStops();
}

