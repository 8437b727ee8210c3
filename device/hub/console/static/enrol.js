// An enrolment's id is the key to its pictures, so it lives only in this page, and leaving the page cancels it.
import { api, busy } from "/static/console.js";

const EVERY_MS = 200;
const ENDS = ["saved", "failed", "cancelled"];
// Longer than the hub waits for a silent gate.
const PATIENCE_MS = 20000;
const byId = (id) => document.getElementById(id);
const [start, panel, picture] = [byId("start"), byId("job"), document.querySelector("#view img")];
let url = null;

function show(job) {
  const isNewStep = panel.dataset.state !== job.state;
  panel.dataset.state = job.state;
  for (const each of panel.querySelectorAll("[data-while]")) each.hidden = !each.dataset.while.split(" ").includes(job.state);
  // A screen reader says it again whenever it is set.
  if (byId("message").textContent !== job.message) byId("message").textContent = job.message;
  byId("detail").textContent = job.detail ? `The gate says: ${job.detail}` : "";
  panel.querySelector("progress").value = job.views ?? 0;
  picture.hidden = !job.picture;
  if (job.picture) picture.src = `data:image/jpeg;base64,${job.picture}`;
  else picture.removeAttribute("src");
  showLookalike(job.lookalike);
  if (!isNewStep) return;
  panel.focus(); // Never a button, which a stray key could press before the picture has been seen.
  panel.scrollIntoView({ block: "nearest" });
}

function showLookalike(other) {
  byId("lookalike").hidden = !other;
  if (!other) return;
  const link = { href: `/people/${encodeURIComponent(other.person)}`, textContent: other.name ?? other.person };
  Object.assign(byId("lookalike").querySelector("a"), link);
  byId("lookalike").querySelector("span").hidden = !other.visitor;
  if (byId("twin")) byId("twin").hidden = false;
}

async function watch(job) {
  url = `/api/v1/enrolments/${job.id}`;
  for (let heardMs = performance.now(); show(job), !ENDS.includes(job.state); ) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    try {
      [job, heardMs] = [await api("GET", url), performance.now()];
    } catch (error) {
      if (performance.now() - heardMs > PATIENCE_MS) job = { state: "cancelled", message: error.message };
    }
    byId("offline").hidden = performance.now() - heardMs < 5 * EVERY_MS;
  }
  url = null;
}

start.addEventListener("api:done", (event) => {
  event.preventDefault();
  [start.hidden, panel.hidden] = [true, false];
  localStorage.setItem("enrols at", start.gate.value);
  watch(event.detail);
});

for (const [form, action] of [[byId("yes"), "confirm"], [byId("no"), "cancel"]]) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form, () => api("POST", `${url}/${action}`));
  });
}

byId("again").addEventListener("click", () => {
  [start.hidden, panel.hidden] = [false, true];
  start.querySelector("button").focus();
});

addEventListener("pagehide", () => {
  if (url && panel.dataset.state !== "saving") fetch(`${url}/cancel`, { method: "POST", keepalive: true });
});

// A desk enrols at the same gate all day.
for (const option of start.querySelectorAll("option:enabled")) {
  if (option.value === localStorage.getItem("enrols at")) option.selected = true;
}
