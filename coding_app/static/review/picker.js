// The dialog in which a code is found, by search or in the tree.
import { fragment, post } from "./server.js";

const TYPING_PAUSE_MS = 90;
const dialog = document.getElementById("picker");
const input = dialog.querySelector("input");
const found = document.getElementById("found");
const notes = document.getElementById("found-notes");
let onPick;
let latest = 0;
let typingTimer;
let searched;
let searching;
let typedAhead = null;

export function openPicker({ title, query = "", at = "", focusTree = false, pick }) {
  onPick = pick;
  document.getElementById("picker-title").textContent = title;
  input.value = query;
  found.replaceChildren();
  notes.hidden = true;
  dialog.showModal();
  input.select();
  searched = null;
  if (query) search();
  else browse(at, { focus: focusTree, from: at });
}

function showNotes(option) {
  notes.replaceChildren(option?.querySelector("template")?.content.cloneNode(true) ?? "");
}

// Returns false if it failed, or a later request has overtaken it.
async function load(path, fields) {
  const mine = ++latest;
  const { html, isAnswered } = await fragment(post(path, fields));
  if (mine !== latest) return false;
  found.innerHTML = html;
  // Once shown, the panel keeps its room, so that the list does not jump.
  notes.hidden &&= !found.querySelector("template");
  showNotes(found.querySelector(".option"));
  if (!isAnswered) searched = null; // So that Enter asks again.
  return isAnswered;
}

function search() {
  clearTimeout(typingTimer);
  const query = input.value.trim();
  if (query !== searched) searching = query ? load("search/", { query }) : load("tree/", {});
  searched = query;
  return searching;
}

async function browse(code, { focus = true, from = "" } = {}) {
  searched = input.value.trim();
  searching = load("tree/", { code });
  if (!(await searching) || !focus || (document.activeElement === input && input.value.trim() !== searched)) return;
  const options = [...found.querySelectorAll(".option")];
  (options.find(({ dataset }) => (dataset.open ?? dataset.pick) === from) ?? options[0])?.focus();
}

input.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_PAUSE_MS);
});

// Not pointerover, which also fires when the arrow keys scroll the list under a resting pointer.
for (const type of ["focusin", "pointermove"]) {
  found.addEventListener(type, ({ target }) => target.closest(".option") && showNotes(target.closest(".option")));
}

found.addEventListener("click", ({ target }) => {
  const { open, pick, title } = target.closest("button")?.dataset ?? {};
  if (open !== undefined) browse(open);
  else if (pick) {
    dialog.close();
    onPick(pick, title);
  }
});

// The results may still be on their way. Keys pressed meanwhile are meant for the code that is about to be added.
async function pickFirst() {
  const keys = (typedAhead = []);
  const isFound = (input.value.trim() || searched === null) && (await search());
  typedAhead = null;
  if (!isFound || !dialog.open || !input.value.trim()) return;
  found.querySelector(".option")?.click();
  for (const key of keys) if (!dialog.open) document.body.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true }));
}

dialog.addEventListener("keydown", (event) => {
  const options = [...found.querySelectorAll(".option")];
  const here = options.indexOf(event.target);
  if (event.key === "Escape") {
    dialog.close();
  } else if (typedAhead) {
    event.preventDefault();
    typedAhead.push({ key: event.key, shiftKey: event.shiftKey, ctrlKey: event.ctrlKey, metaKey: event.metaKey });
  } else if (event.key === "Enter" && event.target === input) {
    event.preventDefault();
    pickFirst();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    (options[Math.min(here + (event.key === "ArrowDown" ? 1 : -1), options.length - 1)] ?? input).focus();
  } else if (here < 0) {
    return;
  } else if (event.key === "ArrowRight" && event.target.dataset.open) {
    browse(event.target.dataset.open);
  } else if (event.key === "ArrowLeft") {
    const [parent, current] = [...found.querySelectorAll(".crumbs button")].slice(-2);
    if (current) browse(parent.dataset.open, { from: current.dataset.open });
  } else if (/^\S$/.test(event.key) && !event.ctrlKey && !event.metaKey) {
    input.focus();
  }
});
