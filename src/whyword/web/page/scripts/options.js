// The menus that say what is explained, and how.
import { byId } from "./dom.js";
import { announcer } from "./helpers.js";
import { store, stored } from "./storage.js";

const MENUS = ["target", "against", "method", "unit"];

export const optionChanges = announcer();

// Returns the chosen values. A menu that is at its default has none.
export function options() {
  const chosen = MENUS.map((id) => [id, byId(id).value || undefined]);
  return { ...Object.fromEntries(chosen), pairs: byId("pairs").checked };
}

for (const id of MENUS) {
  const kept = [...byId(id).options].find(({ value }) => value === stored.options?.[id]);
  if (kept) kept.selected = true;
}
byId("pairs").checked = Boolean(stored.options?.pairs);

byId("options").addEventListener("change", () => {
  store({ options: options() });
  optionChanges.tell();
});
