// One dialog opens every door, since the rows are loaded afresh while someone may be typing in it.
import { toast } from "/static/console.js";

const dialog = document.getElementById("open");
const form = dialog.querySelector("form");

dialog.addEventListener("command", ({ command, source }) => {
  if (command !== "show-modal") return;
  form.reset();
  form.querySelector(".failure")?.remove();
  form.gate.value = source.dataset.gate;
  dialog.querySelector("h2").textContent = `Open ${source.dataset.gate}`;
  form.in_lockdown.disabled = form.in_lockdown.parentElement.hidden = !("locked" in source.dataset);
});

form.addEventListener("api:done", (event) => {
  const { gate, warning } = event.detail;
  event.preventDefault();
  dialog.close();
  toast(warning ? `${gate} was told to open, and may not have. ${warning}` : `Opened ${gate}.`);
});

document.getElementById("offer")?.addEventListener("api:done", (event) => {
  const clashes = Object.entries(event.detail.clashes);
  if (!clashes.length) return;
  event.preventDefault();
  const list = document.querySelector("#clashes dl");
  const cell = (textContent, place) => Object.assign(document.createElement(place ? "dd" : "dt"), { textContent });
  list.replaceChildren(...clashes.flatMap((clash) => clash.map(cell)));
  list.parentElement.hidden = false;
});
