// The file stays in the browser, and is sent with each step.
import { api, busy } from "./console.js";

const byId = (id) => document.getElementById(id);
const [choose, match, review] = ["choose", "match", "review"].map(byId);
const FIELDS = { name: "Name", consent: "Consent", card: "Card", starts: "First day", until: "Last day", hours: "Hours", card_only: "Card alone", access: "Groups" };
let upload, previewed;

const selects = () => [...byId("headings").querySelectorAll("select")];
const holds = (column) => selects().some((each) => each.value === column);

async function ask(step, query) {
  const answer = await api("POST", `/api/v1/staff-list/${step}?${new URLSearchParams([["file", upload.name], ...query])}`, upload.content);
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}

function reveal(form) {
  form.hidden = false;
  form.querySelector(".failure")?.remove();
  form.querySelector("h2").focus();
}

function showHeadings({ samples, headings }) {
  const rows = samples.map(({ heading, values }) => {
    const row = byId("heading").content.cloneNode(true);
    row.querySelector("span").textContent = heading;
    row.querySelector("small").textContent = values.join(" · ") || "Empty";
    const value = Object.keys(headings).find((column) => headings[column].includes(heading)) ?? "";
    Object.assign(row.querySelector("select"), { value, ariaLabel: heading });
    return row;
  });
  byId("headings").replaceChildren(...rows);
  onMatching();
  reveal(match);
}

function onMatching() {
  [byId("cards").hidden, byId("consent").hidden, review.hidden] = [!holds("card"), holds("consent"), true];
}

function layout() {
  if (!holds("person")) throw new Error("Say which column holds each person's id, such as their staff number.");
  const columns = [...selects()[0].options].map((each) => each.value).filter(Boolean);
  const query = columns.flatMap((column) => {
    const chosen = selects().filter((each) => each.value === column);
    if (chosen.length > 1 && column !== "name") throw new Error(`Only one column can be “${chosen[0].selectedOptions[0].text}”.`);
    return (chosen.length ? chosen.map((each) => each.ariaLabel) : [""]).map((heading) => [column, heading]);
  });
  const consent = holds("consent") ? "" : match.elements.all_consent.value.trim();
  return [...query, ["cards", match.elements.cards.value], ...(consent ? [["all_consent", consent]] : [])];
}

function changesIn({ changes }, isNew) {
  return changes.map(({ field, before, after }) => `${FIELDS[field]}: ${isNew ? "" : `${before} → `}${after}`).join("; ");
}

function showOutcome(outcome, isDone) {
  review.querySelector("h2").textContent = isDone ? "The list is loaded" : "3. Check what would change";
  for (const each of review.querySelectorAll("[data-count]")) each.textContent = outcome[each.dataset.count].toLocaleString("en");
  for (const kind of ["bad", "updated", "added"]) {
    const rows = outcome[`first_${kind}`];
    const counts = kind === "updated" ? Object.entries(outcome.updated_fields) : [];
    const notes = counts.map(([field, count]) => `${FIELDS[field]}: ${count.toLocaleString("en")}`);
    if (rows.length < outcome[kind]) notes.push(`the first ${rows.length} are shown`);
    byId(kind).hidden = !rows.length;
    byId(kind).querySelector("summary span").textContent = notes.join(" · ");
    const body = byId(kind).querySelector("tbody");
    body.replaceChildren();
    for (const row of rows) {
      const line = body.insertRow();
      for (const text of [row.line, row.person, row.cause ?? changesIn(row, kind === "added")]) line.insertCell().textContent = text;
    }
  }
  const canLoad = !isDone && outcome.added + outcome.updated > 0;
  [byId("load").hidden, byId("finish").hidden, match.hidden] = [!canLoad, canLoad, isDone];
  reveal(review);
}

choose.addEventListener("change", () =>
  busy(choose, async () => {
    match.hidden = review.hidden = true;
    const [file] = choose.elements.file.files;
    if (!file) return;
    if (file.size > choose.dataset.largestMb * 1e6) throw new Error(`The file is over ${choose.dataset.largestMb} MB. Split it.`);
    // A copy, since a browser will not send a file again once it has been saved over.
    upload = { name: file.name, content: new Blob([await file.arrayBuffer()], { type: "application/octet-stream" }) };
    showHeadings(await ask("columns", []));
  }),
);
// So that choosing the same file again, once it is mended, counts as a change.
choose.elements.file.addEventListener("click", ({ target }) => (target.value = ""));

match.addEventListener("input", onMatching);

match.addEventListener("submit", (event) => {
  event.preventDefault();
  busy(match, async () => {
    const query = layout();
    const outcome = await ask("preview", query);
    if (`${query}` !== `${layout()}`) throw new Error("The columns were changed meanwhile. Try again.");
    previewed = [...query, ["fingerprint", outcome.fingerprint]];
    showOutcome(outcome, false);
  });
});

review.addEventListener("submit", (event) => {
  event.preventDefault();
  busy(review, async () => showOutcome(await ask("load", previewed), true));
});
