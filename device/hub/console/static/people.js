// <form data-then-enrol>  leads on to enrolment, if the person has no face yet and needs one.

document.addEventListener("api:done", (event) => {
  const { target: form, detail: answer } = event;
  if ("thenEnrol" in form.dataset && (answer.waiting || answer.state === "waiting")) {
    event.preventDefault();
    location.assign(`/people/${encodeURIComponent(answer.person)}/enrol`);
  }
});
