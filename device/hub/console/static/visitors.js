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
  [name.value, name.disabled, card.required] = [opener.name ?? "", "name" in opener, false];
  dialog.querySelector("h2").textContent = name.disabled ? "Renew a pass" : "Give a pass";
  dialog.showModal();
});

form.addEventListener("change", () => (card.required = by.value === "card"));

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
});

form.addEventListener("api:body", ({ detail: body }) => {
  body.host = ids.get(body.host) ?? body.host;
  if (body.by === "face") body.card = null;
  delete body.by;
});
