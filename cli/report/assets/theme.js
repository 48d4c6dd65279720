// This runs before the page is drawn, so that a dark one does not begin light.
"use strict";
const THEME = "webuncertainty-theme";

function showTheme(chosen) {
  try {
    if (chosen) localStorage.setItem(THEME, chosen);
    chosen = localStorage.getItem(THEME);
  } catch {
    // A sandboxed frame has no storage, so there the choice lasts until a reload.
  }
  if (chosen) document.documentElement.style.colorScheme = chosen;
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.getElementById("theme")?.setAttribute("aria-pressed", dark);
}

showTheme();
for (const event of ["DOMContentLoaded", "pageshow", "storage"]) addEventListener(event, () => showTheme());
