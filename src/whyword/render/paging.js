// Search and paging for pages that list many texts. The address holds the menus, the search and the page.
{% include "search.js" %}
const MOST_WORDS = 8000; // on a page, over all methods
const byId = (id) => document.getElementById(id);
const withCommas = (number) => number.toLocaleString("en");

function inPages(matches, mostItems) {
  const pages = [];
  let words = Infinity;
  for (const match of matches) {
    if (words + match.item.words > MOST_WORDS || pages.at(-1).length === mostItems) {
      pages.push([]);
      words = 0;
    }
    pages.at(-1).push(match);
    words += match.item.words;
  }
  return pages;
}

// Returns the items that hold the search: first as a whole word, and then only inside a longer one.
function matching(items, search) {
  if (!search.trim()) return items.map((item) => ({ item }));
  const { anywhere, whole } = patternsOf(search);
  const found = items.filter(({ searched }) => anywhere.test(searched));
  const matches = found.map((item) => (whole.test(item.searched) ? { item, pattern: whole } : { item, pattern: anywhere, partly: true }));
  return matches.sort((a, b) => Boolean(a.partly) - Boolean(b.partly));
}

// Returns a second pager for the end of the list, whose parts' ids end in "-below". Only the first is announced.
function copyOfPager() {
  const pager = element("div", "pager-below", byId("position").parentElement.cloneNode(true));
  for (const part of pager.querySelectorAll("[id]")) part.id += "-below";
  pager.querySelector("[role]").removeAttribute("role");
  return pager;
}

// Runs the list in #examples. `items` returns what the `menus` select, each with `searched` and `words`.
// `draw` returns an item's element, in which `searchedParts` selects what the search covers.
// `prepare` gets the address's parts before the menus are set from them.
function browse({ items, draw, menus, mostItems, searchedParts, prepare = () => {} }) {
  const search = byId("search");
  let current = 0;
  let isTyping = false;
  const lowerPager = copyOfPager();
  const pagers = [byId("position").parentElement, lowerPager.firstChild].map((pager) => [...pager.children]);

  function show(page) {
    const matches = matching(items(), search.value);
    const pages = inPages(matches, mostItems);
    current = Math.max(0, Math.min(page || 0, pages.length - 1));
    const shown = pages[current] ?? [];
    const nodes = shown.map(({ item }) => draw(item));
    shown.forEach(({ pattern }, place) => pattern && nodes[place].querySelectorAll(searchedParts).forEach((part) => markMatches(part, pattern)));
    const partly = shown.findIndex((match) => match.partly);
    if (partly >= 0 && !matches[0].partly) {
      const count = matches.filter((match) => match.partly).length;
      nodes.splice(partly, 0, element("p", "divider", `${withCommas(count)} more, with the search only inside a longer word`));
    }
    byId("list").replaceChildren(...nodes, ...(pages.length > 1 ? [lowerPager] : []));
    const before = pages.slice(0, current).flat().length;
    const range = withCommas(before + 1) + (shown.length > 1 ? ` to ${withCommas(before + shown.length)}` : "");
    for (const [position, previous, field, next] of pagers) {
      position.textContent = shown.length ? `${range} of ${withCommas(matches.length)}` : "Nothing matches";
      // A button that is disabled loses the focus, and a reader with a keyboard would lose their place.
      previous.ariaDisabled = current === 0;
      next.ariaDisabled = current >= pages.length - 1;
      Object.assign(field, { value: current + 1, max: pages.length || 1 });
    }
  }

  // The parts of the address. What is at its default is left out.
  function state() {
    const chosen = menus.filter((id) => byId(id).selectedIndex > 0).map((id) => [id, byId(id).value]);
    return new URLSearchParams([...chosen, ["search", search.value], ["page", current && current + 1]].filter(([, value]) => value));
  }

  // The letters of one search are one step of the history.
  function change(page, typed = false) {
    show(page);
    const address = `#${String(state()) || "page=1"}`;
    if (address !== location.hash) history[typed && isTyping ? "replaceState" : "pushState"](null, "", address);
    isTyping = typed;
    if (byId("examples").getBoundingClientRect().top < 0) byId("examples").scrollIntoView();
  }

  // A new page is read from its start, so the focus goes to the upper pager.
  function turn(control, page) {
    if (control.ariaDisabled === "true") return;
    byId(control.id.replace("-below", "")).focus({ preventScroll: true });
    change(page);
  }

  // Shows what the address names: a state of the list, and perhaps another part of the page, which is unfolded.
  function follow() {
    const parts = new URLSearchParams(location.hash.slice(1));
    prepare(parts);
    for (const id of menus) {
      byId(id).selectedIndex = Math.max(0, [...byId(id).options].findIndex(({ value }) => value === parts.get(id)));
    }
    search.value = parts.get("search") ?? "";
    isTyping = false;
    show(Math.floor(parts.get("page")) - 1);
    const place = parts.get("at") ?? (location.hash.includes("=") ? "examples" : location.hash.slice(1));
    const target = place && byId(place);
    if (!target) return;
    if (target instanceof HTMLDetailsElement) target.open = true;
    target.scrollIntoView();
    target.querySelector(":scope > h2")?.setAttribute("tabindex", -1);
    target.querySelector(":scope > :is(h2, summary)")?.focus({ preventScroll: true });
  }

  // A link to another part of the page keeps the list's state in the address. Back returns the focus to the link.
  function followLink(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const kept = link.hash.includes("=") ? "" : String(state());
    const address = kept ? `#${kept}&at=${link.hash.slice(1)}` : link.hash;
    if (address !== location.hash) {
      history.replaceState({ link: [...document.links].indexOf(link) }, "");
      history.pushState(null, "", address);
    }
    follow();
  }

  search.addEventListener("input", () => change(0, true));
  for (const id of menus) byId(id).addEventListener("change", () => change("keepsPage" in byId(id).dataset ? current : 0));
  for (const [, previous, field, next] of pagers) {
    field.addEventListener("change", () => turn(field, Math.floor(field.value) - 1));
    previous.addEventListener("click", () => turn(previous, current - 1));
    next.addEventListener("click", () => turn(next, current + 1));
  }
  document.addEventListener("click", followLink);
  addEventListener("popstate", ({ state }) => {
    follow();
    document.links[state?.link]?.focus();
  });
  follow();
}

