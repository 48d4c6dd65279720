"use strict";
const byId = (id) => document.getElementById(id);

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

// The command is selected too, so that it can be copied by hand where the browser allows no more.
async function copyCommand(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  const copied = await navigator.clipboard?.writeText(command.textContent).then(() => true, () => false);
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

byId("theme").addEventListener("click", () => showTheme(byId("theme").ariaPressed === "true" ? "light" : "dark"));
for (const button of document.querySelectorAll(".copy")) button.addEventListener("click", () => copyCommand(button));
showLocalTimes(document);

// A table that is wider than its box says so, since a phone shows no scroll bar.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.classList.toggle("wider", target.scrollWidth > target.clientWidth + 1);
});
for (const box of document.querySelectorAll(".scrolls")) widths.observe(box);
