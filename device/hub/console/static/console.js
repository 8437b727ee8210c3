// What the pages ask for by attributes. Text from the hub is only ever set as text.
//
// <form data-api="PATCH /api/v1/…">  is sent as JSON: a check box as true or false, a field named "x[]" as a list, an
//     empty field as null. {name} in the path is filled from that field, which is then not sent. Afterwards the page is
//     loaded again, or else:
//   data-then="/path/{field}"  goes there, filled from the answer;
//   data-reveal="ID"           shows that element instead of the form, with each [data-field] filled from the answer.
//   data-changes-only sends only what was changed, so as not to undo what someone else has changed meanwhile.
//   data-confirm asks first, and data-done is said afterwards. A page's script may change `detail` on the event
//   "api:body", and cancel "api:done" to deal with the answer itself.
// <form data-search="ID">  loads that element afresh as its fields are typed in.
// <div id data-live="MS">  is loaded afresh so often.
// <button data-copy="ID">  copies that element's text.

const byId = (id) => document.getElementById(id);
const fill = (text, value) => text.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(value(name)));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function reach(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The hub is not answering. Check the network, and try again.");
  });
  if (response.status === 401 || response.redirected) {
    location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
    throw new Error("You have been signed out.");
  }
  return response;
}

/** The API's answer, or an Error in its words. A body that is a file is sent as it is. */
export async function api(method, url, body) {
  const isJson = body !== undefined && !(body instanceof Blob || body instanceof FormData);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const response = await reach(url, { method, headers, body: isJson ? JSON.stringify(body) : body });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Error((answer?.error ?? "the hub could not do that.").replace(/^./, (first) => first.toUpperCase()));
}

/** People may type hours in many ways, and the API takes one. */
export const readHours = (typed) => api("GET", `/api/hours?${new URLSearchParams({ typed })}`);

export function toast(words) {
  byId("toast").textContent = words;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (byId("toast").textContent = ""), 5000);
}

/** Runs the work with the form's buttons held, and shows a failure in the form. */
export async function busy(form, work) {
  if (form.ariaBusy) return;
  form.querySelector(".failure")?.remove();
  form.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    const notice = Object.assign(document.createElement("p"), { className: "notice bad failure", role: "alert" });
    notice.textContent = error.message;
    form.append(notice);
    notice.scrollIntoView({ block: "nearest" });
  } finally {
    form.ariaBusy = null;
  }
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  const text = field.type === "password" ? field.value : field.value.replaceAll("\u00a0", " ").trim();
  if (text === "") return null;
  // As it was typed, since a long card's number would be rounded.
  const isNumber = (field.type === "number" || "number" in field.dataset) && /^\d+$/.test(text);
  return isNumber ? (JSON.rawJSON?.(String(BigInt(text))) ?? Number(text)) : text;
}

function bodyOf(form, submitter) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled") || (field.type === "submit" && field !== submitter)) continue;
    const isLeftOut = field.type === "fieldset" || (field.type === "radio" && !field.checked);
    if (field.name.endsWith("[]")) {
      const list = (body[field.name.slice(0, -2)] ??= []);
      if (!isLeftOut && (field.type !== "checkbox" || field.checked)) list.push(field.value);
    } else if (!isLeftOut) body[field.name] = valueOf(field);
  }
  return body;
}

function dropUnchanged(form, body) {
  const isChanged = (field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
  const changed = [...form.querySelectorAll("input")].filter(isChanged).map((field) => field.name.replace("[]", ""));
  for (const name of Object.keys(body)) if (!changed.includes(name)) delete body[name];
}

function confirmed(question, button) {
  const dialog = byId("confirm");
  byId("confirm-question").textContent = question;
  dialog.querySelector(".danger").textContent = button?.textContent ?? "Yes";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function send(form, submitter) {
  const { then, reveal, done } = form.dataset;
  const [method, path] = form.dataset.api.split(" ");
  const body = bodyOf(form, submitter);
  if ("changesOnly" in form.dataset) dropUnchanged(form, body);
  form.dispatchEvent(new CustomEvent("api:body", { detail: body, bubbles: true }));
  if (body.hours) body.hours = (await readHours(body.hours)).hours;
  const url = fill(path, (name) => body[name]);
  for (const [, name] of path.matchAll(/\{(\w+)\}/g)) delete body[name];
  const answer = await api(method, url, Object.keys(body).length || method === "PATCH" ? body : undefined);
  if (!form.dispatchEvent(new CustomEvent("api:done", { detail: answer, bubbles: true, cancelable: true }))) return;
  if (reveal) {
    for (const each of byId(reveal).querySelectorAll("[data-field]")) {
      each[each.tagName === "IMG" ? "src" : "textContent"] = answer[each.dataset.field];
    }
    [form.hidden, byId(reveal).hidden] = [true, false];
    byId(reveal).querySelector("input, button, a")?.focus();
    return;
  }
  if (done) sessionStorage.setItem("done", done);
  if (then) location.assign(fill(then, (name) => answer[name]));
  else location.reload();
  await pause(3000); // It stays busy while the next page comes.
}

async function load(url, options) {
  const response = await reach(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Only if it has changed, and with the keyboard's place kept. */
function replace(old, fresh) {
  if (!fresh || old.innerHTML === fresh.innerHTML || old.querySelector("dialog[open], [aria-busy]")) return;
  const link = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
  old.replaceChildren(...fresh.childNodes);
  if (link) old.querySelector(`[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
}

async function search(form) {
  const results = byId(form.dataset.search);
  const url = `${location.pathname}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
  search.last?.abort();
  const { signal } = (search.last = new AbortController());
  results.classList.add("loading");
  const page = await load(url, { signal }).catch(() => null);
  if (signal.aborted) return;
  results.classList.remove("loading");
  byId("offline").hidden = Boolean(page);
  if (!page) return;
  replace(results, page.getElementById(results.id) ?? page.querySelector("main .card"));
  history.replaceState(null, "", url);
}

async function keepLive(regions) {
  for (const everyMs = Math.min(...regions.map((each) => each.dataset.live || 2000)); ; ) {
    await pause(everyMs);
    if (document.hidden) continue;
    const page = await load(location.href, { signal: AbortSignal.timeout(10000) }).catch(() => null);
    byId("offline").hidden = Boolean(page?.getElementById(regions[0].id));
    if (byId("offline").hidden) for (const each of [...regions, byId("lockdown")]) replace(each, page.getElementById(each.id));
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.api || event.defaultPrevented) return;
  event.preventDefault();
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm, submitter))) return;
  await busy(form, () => send(form, submitter));
});

document.addEventListener("input", ({ target }) => target.form?.dataset.search && search(target.form));

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.copy) {
    await navigator.clipboard.writeText(byId(button.dataset.copy).textContent);
    button.textContent = "Copied";
  }
});

const live = [...document.querySelectorAll("[data-live]")];
if (live.length) keepLive(live);
if (sessionStorage.getItem("done")) toast(sessionStorage.getItem("done"));
sessionStorage.removeItem("done");
