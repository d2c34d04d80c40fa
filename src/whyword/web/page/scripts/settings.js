// What the server says about its model. `live_page` in drawing.py describes each value.
const settings = JSON.parse(document.getElementById("settings").textContent);

export const { model, traits, identity, run, example, draftMethod } = settings;
export const { readsLists, readsWholeTexts, isScore, mostCalls } = settings;
