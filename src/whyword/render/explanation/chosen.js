// Keeps the chosen sentences of a saved page in its address, so that a reload or a bookmark shows them again.
// It comes after the scripts that draw the sentences and choose them.
{
  const SENTENCE = "span[id][aria-pressed]";
  const parts = () => [...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value);

  function remember() {
    const chosen = [...document.querySelectorAll(`${SENTENCE}[aria-pressed="true"]`)].map(({ id }) => ["sentence", id]);
    history.replaceState(history.state, "", `#${new URLSearchParams([...parts().filter(([name]) => name !== "sentence"), ...chosen])}`);
  }

  function restore() {
    for (const [name, id] of parts()) {
      const sentence = name === "sentence" && document.getElementById(id);
      if (!sentence || !sentence.matches(`${SENTENCE}[aria-pressed="false"]`)) continue;
      sentence.scrollIntoView({ block: "nearest" });
      sentence.click();
    }
  }

  document.addEventListener("click", ({ target }) => target.closest("[aria-pressed]") && remember());
  addEventListener("popstate", restore);
  restore();
}
