// Has the browser download the current explanation. The page also holds the pinned one, if that is another.
function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(element("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("save-json").addEventListener("click", () => download("explanation.json", "application/json", `${shown.explained.record}\n`));
byId("save-html").addEventListener("click", async () => {
  const lines = new Set([shown.explained.record, pinned?.explained.record].filter(Boolean));
  try {
    const { html } = await ask("page/save", { records: [...lines].map((line) => JSON.parse(line)) });
    download("explanation.html", "text/html", html);
  } catch (error) {
    report("explanation-problem", error);
  }
});

