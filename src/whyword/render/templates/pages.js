"use strict";
addEventListener("DOMContentLoaded", () => {
  const MOST_ENTRIES = 25; // on a page
  const MOST_WORDS = 8000;
  const byId = (id) => document.getElementById(id);
  const folded = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");
  const count = (number) => number.toLocaleString("en");

  const entries = [...document.querySelectorAll('script[type="application/json"]')].flatMap((node) => {
    try {
      return JSON.parse(node.textContent);
    } catch {
      return [{ id: "", error: "The run stopped here. The same command goes on with it." }];
    }
  });
  for (const entry of entries) {
    const segments = entry.methods?.[0].segments ?? [];
    const texts = segments.map((pieces) => pieces.map(([text, spaced]) => (spaced ? " " : "") + text).join(""));
    entry.searched = folded([entry.id, entry.error ?? "", ...texts].join(" "));
    entry.words = segments.flat().length * (entry.methods?.length ?? 0);
  }

  const filters = new Map([["Every row", () => true]]);
  for (const target of [...new Set(entries.flatMap((entry) => entry.target ?? []))].sort()) {
    filters.set(`Label ${target}`, (entry) => entry.target === target);
  }
  filters.set("With warnings", (entry) => entry.methods?.some((method) => method.warnings.length));
  filters.set("Not explained", (entry) => "error" in entry);
  byId("filter").replaceChildren(...[...filters.keys()].map((name) => new Option(name, name)));
  byId("model").textContent = entries.find((entry) => entry.model)?.model ?? "";

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children); // a string becomes a text node, never markup
    return node;
  }

  function sentence(pieces) {
    const line = element("p", "text");
    line.dir = "auto";
    for (const [text, spaced, score, colour] of pieces) {
      const unit = element("span", colour ? "unit" : "unit unseen", text);
      unit.dataset.score = score;
      unit.style.background = colour ?? "";
      line.append(spaced ? " " : "", unit);
    }
    return line;
  }

  function row({ spec, segments, warnings }) {
    const name = element("div", "small", spec.split(":")[0]);
    name.title = spec;
    const notes = warnings.map((message) => element("div", "warning", `Warning: ${message}`));
    return element("div", "row", name, element("div", "", ...segments.map(sentence), ...notes));
  }

  function article(entry) {
    const title = element("h2", "", element("bdi", "id", entry.id), entry.id && ": ");
    if ("error" in entry) {
      title.append("not explained");
      return element("article", "", title, element("div", "error", entry.error));
    }
    title.append(element("bdi", "", entry.target), " ", element("span", "small", entry.prediction));
    return element("article", "", title, ...entry.methods.map(row));
  }

  let pages = [];
  let current = 0;

  function turnTo(page) {
    current = Math.max(0, Math.min(page || 0, pages.length - 1));
    const shown = pages[current] ?? [];
    const before = pages.slice(0, current).flat().length;
    const range = `${count(before + 1)} to ${count(before + shown.length)} of ${count(pages.flat().length)}`;
    byId("list").replaceChildren(...shown.map(article));
    byId("position").textContent = shown.length ? range : "Nothing matches";
    byId("page").value = current + 1;
    byId("previous").disabled = current === 0;
    byId("next").disabled = current >= pages.length - 1;
    scrollTo(0, 0);
  }

  function search() {
    const query = folded(byId("search").value).trim();
    let words = Infinity;
    pages = [];
    for (const entry of entries.filter(filters.get(byId("filter").value))) {
      if (!entry.searched.includes(query)) continue;
      if (words + entry.words > MOST_WORDS || pages.at(-1).length === MOST_ENTRIES) {
        pages.push([]);
        words = 0;
      }
      pages.at(-1).push(entry);
      words += entry.words;
    }
    turnTo(0);
  }

  byId("search").addEventListener("input", search);
  byId("filter").addEventListener("input", search);
  byId("page").addEventListener("change", () => turnTo(Math.floor(byId("page").value) - 1));
  byId("previous").addEventListener("click", () => turnTo(current - 1));
  byId("next").addEventListener("click", () => turnTo(current + 1));
  search();
});
