// The dialog that asks why. What has been typed survives a refresh.
import { bench } from "./server.js";

const dialog = document.getElementById("reason");
const form = dialog.querySelector("form");
const usual = form.querySelector("fieldset");
const { text } = form.elements;
const choices = [...usual.querySelectorAll("input")];
const ownWords = choices.at(-1);
const draftKey = `reason ${document.body.dataset.user} ${bench.dataset.identity}`;
let asking;
let hasChosen;
let onAnswer;

export function startAsking(handler) {
  onAnswer = handler;
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) ask(draft.title, draft.fields, draft);
}

export function forgetDraft() {
  sessionStorage.removeItem(draftKey);
}

export function ask(title, fields, draft = { text: "", choice: 0, hasChosen: false }) {
  asking = { title, fields };
  ({ hasChosen, text: text.value } = draft);
  choices[draft.choice].checked = true;
  document.getElementById("reason-title").textContent = title;
  usual.hidden = fields.action !== "reject";
  text.labels[0].textContent = usual.hidden ? "Reason" : "Details";
  text.required = usual.hidden || ownWords.checked;
  dialog.showModal();
  (usual.hidden || draft.text ? text : choices[draft.choice]).focus();
}

usual.addEventListener("click", ({ target }) => (hasChosen ||= target.matches("input")));
usual.addEventListener("keydown", (event) => {
  if (/^\S$/.test(event.key) && !event.ctrlKey && !event.metaKey) text.focus();
});
form.addEventListener("input", ({ target }) => {
  // The first reason is only ticked for speed. Words typed without choosing one are the whole reason.
  if (target === text && !hasChosen) ownWords.checked = true;
  text.required = usual.hidden || ownWords.checked;
  const choice = choices.findIndex(({ checked }) => checked);
  sessionStorage.setItem(draftKey, JSON.stringify({ ...asking, text: text.value, choice, hasChosen }));
});
dialog.addEventListener("close", () => dialog.open || forgetDraft());

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const reason = [usual.hidden ? "" : usual.querySelector(":checked").value, text.value.trim()].filter(Boolean).join(": ");
  if (!reason) return;
  dialog.close();
  forgetDraft();
  onAnswer({ ...asking.fields, reason });
});
