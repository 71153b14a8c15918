// Actions on their way to the server, in order. They stay in the tab's storage until the server has taken them, so
// a refresh or a new sign-in loses none. Each has a token, so one that is sent twice is carried out once.
import { bench, post } from "./server.js";

const RETRY_MS = 3000;
const storageKey = `outbox ${bench.dataset.user} ${bench.dataset.url}`;
const saveState = document.getElementById("save-state");
const trouble = document.getElementById("trouble");

let { actions, revision } = JSON.parse(sessionStorage.getItem(storageKey)) ?? {
  actions: [],
  revision: Number(bench.dataset.revision),
};
let sending = false;
let conflict = false;
let retryTimer;
let showState;

export function start(onState) {
  showState = onState;
  flush();
}

export function send(fields) {
  const token = crypto.getRandomValues(new Uint32Array(4)).join("-");
  actions.push({ ...fields, token });
  if (!conflict && !trouble.hidden && actions.length === 1) report();
  flush();
}

export const isEmpty = () => actions.length === 0;
export const knownRevision = () => revision;

export function adoptRevision(newer) {
  revision = newer;
}

export function reportSignedOut() {
  report(`Your sign-in has expired.${isEmpty() ? " Nothing is lost." : " Your changes are kept, and are saved once you sign in."}`, "sign-in");
}

export function reportSignedIn() {
  if (isEmpty() && !trouble.querySelector('[data-remedy="sign-in"]').hidden) report();
}

function report(message = "", ...remedies) {
  const text = document.getElementById("trouble-text");
  if (text.textContent !== message) text.textContent = message;
  trouble.hidden = !message;
  for (const remedy of trouble.querySelectorAll("[data-remedy]")) remedy.hidden = !remedies.includes(remedy.dataset.remedy);
}

function remember(failed = false) {
  if (isEmpty()) sessionStorage.removeItem(storageKey);
  else sessionStorage.setItem(storageKey, JSON.stringify({ actions, revision }));
  const unsaved = `${actions.length} change${actions.length === 1 ? "" : "s"} not saved`;
  saveState.textContent = isEmpty() ? "All changes saved" : failed ? unsaved : "Saving…";
  saveState.classList.toggle("unsaved", failed && !isEmpty());
}

async function flush() {
  remember(conflict);
  if (sending || conflict) return;
  sending = true;
  clearTimeout(retryTimer);
  let moving = true;
  while (moving && !isEmpty()) {
    moving = await deliver(actions[0]);
    remember(!moving);
  }
  sending = false;
}

// Returns whether the next action may follow.
async function deliver(action) {
  const response = await post("act/", { ...action, revision }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  const name = [action.action, action.code].join(" ").trim();
  if (!reply) {
    if (response?.status === 401) reportSignedOut();
    else if (response?.status === 403) report(`Not saved (${name}): you are not allowed to do this.`, "retry", "discard");
    else if (response?.status === 404) report("Not saved: this chart has been deleted.", "discard");
    else if (response?.status === 507) report("Not saved: the server's disk is full. Your changes are kept.", "retry");
    else report("Not saved: the server did not take the change. It is kept, and will be sent again.", "retry", "discard");
    if (![403, 404].includes(response?.status)) retryTimer = setTimeout(flush, RETRY_MS);
    return false;
  }
  if (response.status === 409) {
    conflict = { revision: reply.revision };
    showState(reply);
    report(`Not saved (${name}): ${reply.error} The page now shows it as it is.`, "reapply", "discard");
    trouble.querySelector('[data-remedy="discard"]').focus();
    return false;
  }
  actions.shift();
  if (reply.error) {
    // A chart must not be finished on the heels of a change that was refused.
    actions = actions.filter((later) => later.action !== "finish");
    report(`Not done (${name}): ${reply.error}`, "dismiss");
  } else {
    // With actions still waiting, anyone else's change must surface as a conflict.
    revision = isEmpty() ? (reply.revision ?? reply.produced) : reply.produced;
    if (trouble.querySelector('[data-remedy="dismiss"]').hidden) report();
  }
  if (reply.redirect) {
    actions = [];
    bench.inert = true;
    location.assign(reply.redirect);
  } else {
    showState(reply, action);
  }
  return true;
}

trouble.addEventListener("click", ({ target }) => {
  const { remedy } = target.dataset;
  if (!remedy || remedy === "sign-in") return;
  if (remedy === "discard") actions = conflict ? [] : actions.slice(1);
  if (conflict) revision = conflict.revision;
  conflict = false;
  report();
  flush();
});

// Storage outlives a refresh, but not the tab.
window.addEventListener("beforeunload", (event) => {
  if (!isEmpty() && document.activeElement?.dataset.remedy !== "sign-in") event.preventDefault();
});
