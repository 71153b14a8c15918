// The dialog in which a code is found, by search or in the tree.
import { fragment, post } from "./server.js";

const TYPING_PAUSE_MS = 90;
const dialog = document.getElementById("picker");
const input = dialog.querySelector("input");
const found = document.getElementById("found");
let onPick;
let latest = 0;
let typingTimer;
let searched;
let searching;

export function openPicker({ title, query = "", at = "", focusTree = false, pick }) {
  onPick = pick;
  document.getElementById("picker-title").textContent = title;
  input.value = query;
  found.replaceChildren();
  dialog.showModal();
  input.select();
  searched = null;
  if (query) search();
  else browse(at, { focus: focusTree, from: at });
}

// Returns false if a later request has overtaken this one.
async function load(path, fields) {
  const mine = ++latest;
  const html = await fragment(post(path, fields));
  if (mine === latest) found.innerHTML = html;
  return mine === latest;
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

found.addEventListener("click", ({ target }) => {
  const { open, pick } = target.closest("button")?.dataset ?? {};
  if (open !== undefined) browse(open);
  else if (pick) {
    dialog.close();
    onPick(pick);
  }
});

dialog.addEventListener("keydown", async (event) => {
  const options = [...found.querySelectorAll(".option")];
  const here = options.indexOf(event.target);
  if (event.key === "Escape") {
    dialog.close();
  } else if (event.key === "Enter" && event.target === input) {
    event.preventDefault();
    // The results for what was typed may still be on their way.
    if (input.value.trim() && (await search()) && dialog.open) found.querySelector(".option")?.click();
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
