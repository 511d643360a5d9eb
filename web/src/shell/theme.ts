import { remembered } from "~/lib/signal";

export const themes = { system: "System", light: "Light", dark: "Dark" };

/** public/theme.js reads the same key. */
export const theme = remembered("theme", "system");

export function setTheme(name: string) {
  theme.set(name);
  document.documentElement.dataset.theme = name;
}
