// <form data-changes-only>  sends only the fields that were changed, so that it cannot undo what someone else has
//     changed since the page was loaded.
// <form data-then-enrol>  leads on to enrolment, if the person has no face yet and needs one.

const isChanged = (field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);

document.addEventListener("api:body", ({ target: form, detail: body }) => {
  if (!("changesOnly" in form.dataset)) return;
  const changed = [...form.querySelectorAll("input")].filter(isChanged);
  const names = new Set(changed.map((each) => each.name.replace("[]", "")));
  for (const name of Object.keys(body)) if (!names.has(name)) delete body[name];
  body.person = null; // With nothing changed, there must still be a body.
});

document.addEventListener("api:done", (event) => {
  const { target: form, detail: answer } = event;
  if ("thenEnrol" in form.dataset && (answer.waiting || answer.state === "waiting")) {
    event.preventDefault();
    location.assign(`/people/${encodeURIComponent(answer.person)}/enrol`);
  }
});
