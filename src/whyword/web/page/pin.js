// Keeps one version and its results on the page, to compare later ones with.
let pinned;

function setPinned(results) {
  pinned = results;
  byId("pinned-card").hidden = !pinned;
  byId("pin").textContent = pinned ? "Pin this one instead" : "Pin to compare";
  byId("pinned-prediction").textContent = pinned ? summary(pinned.prediction) : "";
  byId("pinned").innerHTML = pinned?.explained.html ?? "";
  if (shown.prediction) drawPrediction(shown);
}

byId("pin").addEventListener("click", () => setPinned({ ...shown }));
byId("unpin").addEventListener("click", () => setPinned(undefined));
byId("restore").addEventListener("click", () => edit(pinned.version));

