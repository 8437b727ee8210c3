// One dialog gives a pass or renews one. Its host is chosen by name, and sent by id.
import { api } from "./console.js";

const dialog = document.getElementById("pass");
const form = dialog.querySelector("form");
const { name, host, card, by } = form.elements;
const ids = new Map(); // by the words that stand for a host in the field

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-pass]")?.dataset;
  if (!opener) return;
  form.reset();
  form.querySelector(".failure")?.remove();
  form.dataset.api = opener.pass;
  [name.value, name.disabled] = [opener.name ?? "", "name" in opener];
  setRequired();
  dialog.querySelector("h2").textContent = name.disabled ? "Renew a pass" : "Give a pass";
  dialog.showModal();
});

function setRequired() {
  const groups = [...form.querySelectorAll("[type=checkbox]")];
  groups[0].setCustomValidity(groups.some((each) => each.checked) ? "" : "Choose where they may go.");
  card.disabled = by.value === "face";
}
form.addEventListener("change", setRequired);
card.required = true;

host.addEventListener("input", async () => {
  const typed = host.value.trim();
  if (!typed || ids.has(typed)) return;
  const page = await api("GET", `/api/v1/people?${new URLSearchParams({ search: typed, limit: 8 })}`).catch(() => null);
  if (!page || typed !== host.value.trim()) return;
  const options = page.items.map(({ name, person }) => {
    const words = name ? `${name} (${person})` : person;
    ids.set(words, person);
    return new Option("", words);
  });
  host.list.replaceChildren(...options);
  if (page.total === 1) ids.set(typed, page.items[0].person); // A name that was typed out, and not picked.
});

form.addEventListener("api:body", ({ detail: body }) => {
  body.host = ids.get(body.host) ?? body.host;
  delete body.by;
});
