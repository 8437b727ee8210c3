// The recipients are typed in one field, and sent as a list.
document.querySelector("#email form").addEventListener("api:body", ({ detail }) => {
  detail.recipients = detail.recipients.split(",").map((each) => each.trim());
});
