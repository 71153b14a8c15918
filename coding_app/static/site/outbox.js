// A user's changes to charts, on their way to the server. Each stays in the browser's storage until the server has
// taken it or its author has discarded it, and any page in any tab sends it. Its token makes sending twice harmless.
import { drawList } from "./outbox-list.js";

const RETRY_MS = 3000;
const PATIENCE_MS = 30_000;
// These go last, so that a decision made while one of them waits still reaches an open chart.
const CLOSING = ["finish", "hold"];
// These may pass a refused change, since they can be what it needs.
const OPENING = ["reopen", "resume", "claim", "retry"];
// These carry no work, so their refusal is only news, and holds nothing up.
const FLEETING = ["finish", "release", ...OPENING];

export const SIGNED_OUT = "Your sign-in has expired. Your changes are kept, and are saved once you sign in.";
const DISK_FULL = "Not saved: the server's disk is full. Your changes are kept, and will be sent again.";
const NO_ANSWER = "Not saved: the server did not answer. Your changes are kept, and will be sent again.";
const REFUSALS = { 403: "You are not allowed to do this.", 404: "This chart has been deleted." };

const { user } = document.body.dataset;
const PREFIX = "outbox ";
const keyOf = ({ token }) => `${PREFIX}${user} ${token}`;
// The workbench, if this page is one: its `url`, its `revision()`, `show(state)`, `redraw()`, `refresh()`
// and `leave(url)`.
let bench = null;
let trouble = "";
let sending = false;

// Each change has a key of its own, so that two tabs never write over each other's.
export function entries(url) {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(`${PREFIX}${user} `))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .filter((entry) => entry && (!url || entry.url === url))
    .sort((one, other) => one.order - other.order);
}

export const isInTrouble = () => Boolean(trouble);

export function attach(workbench) {
  bench = workbench;
}

export function setTrouble(message, { onlyIf = trouble } = {}) {
  if (trouble !== onlyIf || trouble === message) return;
  trouble = message;
  announce();
}

// `entry` has the chart's url, name and identity, the action's fields, a label, and what the coder saw.
export function send(entry) {
  for (const old of entries(entry.url)) if (old.refusal?.isFleeting) localStorage.removeItem(keyOf(old));
  const closing = entries(entry.url).filter(({ fields }) => CLOSING.includes(fields.action));
  if (entry.fields.action === "finish" && closing.length) return;
  const token = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const order = Math.max(Date.now(), (entries().at(-1)?.order ?? 0) + 1);
  localStorage.setItem(keyOf({ token }), JSON.stringify({ ...entry, token, order }));
  for (const last of closing) update(last, { order: order + 1, seen: [...last.seen, token] });
  announce();
  flush();
}

function update(entry, changes) {
  const stored = JSON.parse(localStorage.getItem(keyOf(entry)));
  if (stored) localStorage.setItem(keyOf(entry), JSON.stringify({ ...stored, ...changes }));
}

function discard(entry) {
  // An Undo of this change would otherwise take back an earlier one.
  const undoing = entries(entry.url).filter(({ undoes }) => undoes === entry.token);
  for (const gone of [entry, ...undoing]) localStorage.removeItem(keyOf(gone));
  announce();
  if (entry.url === bench?.url) bench.refresh();
  flush();
}

// The coder has seen the chart as it is now, and wants the waiting changes made to that.
function applyTo(url, revision) {
  const waiting = entries(url);
  for (const entry of waiting) update(entry, { revision, seen: waiting.map(({ token }) => token), refusal: null });
  announce();
  flush();
}

function nextToSend(postponed) {
  const all = entries();
  const isHeldUp = (entry) =>
    !OPENING.includes(entry.fields.action) &&
    all.some(({ url, order, refusal }) => url === entry.url && order < entry.order && refusal && !refusal.isFleeting);
  return all.find((entry) => !entry.refusal && !postponed.has(entry.url) && !isHeldUp(entry));
}

async function flush() {
  if (sending) return;
  sending = true;
  try {
    const postponed = new Set();
    for (let entry; (entry = nextToSend(postponed)); ) {
      if (!(await deliver(entry))) postponed.add(entry.url);
      announce();
    }
  } finally {
    sending = false;
  }
}

function post(entry, isShown) {
  const { url, fields, token, identity, revision, seen } = entry;
  const body = new URLSearchParams({ ...fields, token, user, identity, revision, seen: seen.join(" ") });
  if (!isShown) body.set("elsewhere", "on");
  if (entries(url).length > 1) body.set("stay", "on");
  const options = { method: "POST", headers: { "X-CSRFToken": csrfToken() }, signal: AbortSignal.timeout(PATIENCE_MS) };
  return fetch(`${url}act/${isShown ? location.search : ""}`, { ...options, body }).catch(() => null);
}

// Returns whether the server gave its verdict. If not, the chart's changes wait for the next try.
async function deliver(entry) {
  const isShown = entry.url === bench?.url;
  const response = await post(entry, isShown);
  const status = response?.status;
  const reply = REFUSALS[status] ? { error: REFUSALS[status] } : await response?.json().catch(() => null);
  if (!reply || status === 401 || status >= 500) {
    trouble = { 401: SIGNED_OUT, 507: DISK_FULL }[status] ?? NO_ANSWER;
    return false;
  }
  trouble = reply.try_later ? "Not saved yet: the chart is being scored. Your changes follow as soon as it is." : "";
  const { action } = entry.fields;
  if (!reply.error) {
    localStorage.removeItem(keyOf(entry));
  } else if (!reply.try_later) {
    const isFleeting = FLEETING.includes(action) || (action === "undo" && status === 400);
    update(entry, { refusal: { message: reply.error, isFleeting, mayApply: status === 409 || status === 403 } });
  }
  if (reply.parts) bench.show(reply);
  if (!reply.error && OPENING.includes(action) && entries(entry.url).some(({ refusal }) => refusal)) {
    applyTo(entry.url, reply.produced);
  }
  // A decision made while Finish was on its way stays here, on the screen.
  if (reply.redirect && entries(entry.url).length) await bench.refresh();
  else if (reply.redirect) bench.leave(reply.redirect);
  return !reply.try_later;
}

function announce() {
  const waiting = entries();
  if (!waiting.length && trouble !== SIGNED_OUT) trouble = "";
  const apply = () => applyTo(bench.url, bench.revision());
  drawList({ entries: waiting, trouble, needsSignIn: trouble === SIGNED_OUT, here: bench?.url, discard, apply, flush });
  bench?.redraw();
}

function startSending() {
  const sendAll = () => {
    announce();
    flush();
  };
  window.addEventListener("online", sendAll);
  setInterval(sendAll, RETRY_MS);
  sendAll();

  window.addEventListener("storage", ({ key, oldValue, newValue }) => {
    if (!key?.startsWith(`${PREFIX}${user} `)) return;
    const gone = newValue ? null : JSON.parse(oldValue);
    if (gone && gone.url === bench?.url) bench.refresh(gone);
    announce();
  });

  // Going to another page loses nothing. Closing the browser delays the changes until it is next used here.
  let lastMove = 0;
  const noteMove = ({ type, target }) => (type === "submit" || target.closest("a")) && (lastMove = Date.now());
  for (const type of ["click", "submit"]) document.addEventListener(type, noteMove, true);
  window.addEventListener("beforeunload", (event) => {
    const isMoving = Date.now() - lastMove < 1000 || document.querySelector("[inert]");
    if (!isMoving && entries().some(({ refusal }) => !refusal?.isFleeting)) event.preventDefault();
  });
}

// Nobody is signed in, so nothing can be sent, and nothing of a patient may be shown.
function mentionWaiting() {
  const count = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).length;
  const changes = count === 1 ? "1 unsaved change is" : `${count} unsaved changes are`;
  if (count) drawList({ entries: [], trouble: `${changes} kept in this browser until the author signs in.` });
}

document.addEventListener("DOMContentLoaded", user ? startSending : mentionWaiting);
