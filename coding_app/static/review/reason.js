// The dialog that asks why. What has been typed survives a refresh.
import { bench } from "./server.js";

const dialog = document.getElementById("reason");
const form = dialog.querySelector("form");
const usual = form.querySelector("fieldset");
const { text } = form.elements;
const draftKey = `reason ${bench.dataset.user} ${bench.dataset.url}`;
let asking;
let onAnswer;

export function startAsking(handler) {
  onAnswer = handler;
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) ask(draft.title, draft.fields, draft.text);
}

export function ask(title, fields, draft = "") {
  asking = { title, fields };
  form.reset();
  text.value = draft;
  document.getElementById("reason-title").textContent = title;
  usual.hidden = fields.action !== "reject";
  text.labels[0].textContent = usual.hidden ? "Reason" : "Details";
  text.required = usual.hidden;
  dialog.showModal();
  (usual.hidden || draft ? text : usual.querySelector(":checked")).focus();
}

usual.addEventListener("change", () => (text.required = !form.elements.usual.value));
usual.addEventListener("keydown", (event) => {
  if (!/^\S$/.test(event.key) || event.ctrlKey || event.metaKey) return;
  // Typing at once means a reason in the coder's own words.
  if (usual.querySelector("input").checked) form.elements.usual.value = "";
  text.required = !form.elements.usual.value;
  text.focus();
});
text.addEventListener("input", () => sessionStorage.setItem(draftKey, JSON.stringify({ ...asking, text: text.value })));
dialog.addEventListener("close", () => sessionStorage.removeItem(draftKey));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const reason = [usual.hidden ? "" : form.elements.usual.value, text.value.trim()].filter(Boolean).join(": ");
  if (!reason) return;
  dialog.close();
  onAnswer({ ...asking.fields, reason });
});
