// The workbench: the current code, the keys, and keeping the page in step with the server, which renders all of it.
// A button names its action in data-action or data-do, and its key in data-key.
import * as note from "./note.js";
import * as outbox from "./outbox.js";
import { openPicker } from "./picker.js";
import { ask, startAsking } from "./reason.js";
import { bench, fragment, get, post } from "./server.js";

const WAITING_PULSE_MS = 250;
const PULSE_MS = 4000;
const KEEP_ALIVE_MS = 30_000;

const shownParts = {};
let stamp = bench.dataset.stamp;
let current = null;
let lastInput = 0;
let lastKeepAlive = 0;

const rows = () => [...bench.querySelectorAll(".code-row")];
const rowOf = (code) => rows().find((row) => row.dataset.code === code);
const dialogIsOpen = () => Boolean(bench.querySelector("dialog[open]"));

function choose(row, { focus = true, scroll = true } = {}) {
  current = row?.dataset.code ?? null;
  const tabStop = row ?? rows()[0];
  for (const other of rows()) {
    other.ariaCurrent = other === row ? "true" : null;
    other.tabIndex = other === tabStop ? 0 : -1;
  }
  note.lightUp(current);
  if (!row) return;
  if (focus) row.focus({ preventScroll: true });
  if (scroll) {
    row.scrollIntoView({ block: "nearest" });
    note.scrollToEvidence(current);
  }
}

function step(by) {
  const all = rows();
  const here = all.indexOf(rowOf(current));
  choose(all[Math.min(Math.max(here + by, 0), all.length - 1)]);
}

function show(state, action = null) {
  const focused = document.activeElement;
  const chosen = rowOf(current);
  const place = rows().indexOf(chosen);
  for (const [name, html] of Object.entries(state.parts)) {
    // A refused change leaves the HTML as it was, but may have left a control changed.
    if (shownParts[name] !== html || (state.error && name === "codes")) {
      bench.querySelector(`[data-part="${name}"]`).innerHTML = html;
    }
    shownParts[name] = html;
  }
  stamp = state.stamp;
  const lostFocus = (!focused.isConnected || focused === document.body) && !dialogIsOpen();
  // The page follows a code that was just added or swapped in, unless the coder has moved on since.
  const followed = action?.follow && action.from === (current ?? "") ? rowOf(action.follow) : null;
  const row = followed ?? rowOf(current) ?? rows()[Math.min(place, rows().length - 1)];
  choose(row, { focus: lostFocus, scroll: Boolean(followed) });
  if (action) row?.scrollIntoView({ block: "nearest" });
}

function act(fields, follow = "") {
  outbox.send(follow ? { ...fields, follow, from: current ?? "" } : fields);
}

// After a verdict, go on to the next code, so that a list can be worked through with one key.
function actOnRow(fields) {
  const row = rowOf(fields.row);
  if (row && ["accept", "reject"].includes(fields.action)) {
    const all = rows().filter((other) => other === row || other.dataset.place !== "rejected");
    const here = all.indexOf(row);
    choose(all[here + 1] ?? all[here - 1] ?? row);
  }
  act(fields, fields.to);
}

function add(code) {
  const { start, end } = note.selection ?? {};
  act(note.selection ? { action: "evidence", code, start, end } : { action: "accept", code }, code);
  note.forgetSelection();
}

const commands = {
  search: () => openPicker({ title: "Add a code", query: note.selection?.text.slice(0, 200), pick: add }),
  browse: () => openPicker({ title: "Add a code", focusTree: true, pick: add }),
  refine({ code, place }) {
    const swap = (to) => act({ action: "swap", code, to }, to);
    const title = place === "coded" ? `Swap ${code} for` : "Add a code";
    openPicker({ title, at: code, focusTree: true, pick: place === "coded" ? swap : add });
  },
  evidence: ({ code }) => note.scrollToEvidence(code, { next: true }),
  flag() {
    const all = rows();
    const after = all.indexOf(rowOf(current)) + 1;
    const next = [...all.slice(after), ...all.slice(0, after)].find((row) => row.matches(".is-doubtful, .is-missing"));
    if (next) choose(next);
  },
  attach: () => current && add(current),
  help: () => document.getElementById("help").showModal(),
  close: () => bench.querySelector("dialog[open]").close(),
  async similar() {
    document.getElementById("similar").showModal();
    document.getElementById("neighbours").innerHTML = await fragment(get("similar/"));
  },
};

bench.addEventListener("click", ({ target }) => {
  const row = target.closest(".code-row");
  const button = target.closest("[data-action], [data-do]");
  if (row && row.dataset.code !== current) choose(row, { focus: !target.closest("select") });
  if (button?.dataset.do) {
    commands[button.dataset.do](row?.dataset);
  } else if (button) {
    const { key, ask: question, instead, ...fields } = button.dataset;
    if (row) Object.assign(fields, { row: row.dataset.code, code: instead ?? row.dataset.code });
    if (question) ask(question, fields);
    else if (button.ariaDisabled !== "true" || !outbox.isEmpty()) actOnRow(fields);
  } else if (target.matches("mark") && getSelection().isCollapsed) {
    // Where a stretch supports several codes, each click goes to the next.
    const codes = target.dataset.codes.split(" ").filter(rowOf);
    if (!codes.length) return;
    choose(rowOf(codes[(codes.indexOf(current) + 1) % codes.length]), { scroll: false });
    rowOf(current).scrollIntoView({ block: "nearest" });
  }
});

bench.addEventListener("focusin", ({ target }) => {
  const row = target.closest(".code-row");
  if (row && row.dataset.code !== current && target.matches(":focus-visible:not(select)")) choose(row, { focus: false });
});

bench.addEventListener("change", ({ target }) => {
  if (target.matches("[data-poa]")) act({ action: "poa", code: target.closest(".code-row").dataset.code, poa: target.value });
});

document.addEventListener("keydown", (event) => {
  const { target } = event;
  // Some keyboards need AltGr or Option for brackets.
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !(event.altKey && "[]".includes(event.key));
  if (modified || dialogIsOpen() || bench.inert || target.matches("input, textarea, select")) return;
  // Caps Lock must not turn a stray F into Finish.
  const key = /^[a-z]$/i.test(event.key) ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  const inNote = target.closest('[data-part="note"]');
  const wanted = `[data-key="${CSS.escape(key)}"]`;
  const control =
    rowOf(current)?.querySelector(wanted) ??
    [...bench.querySelectorAll(wanted)].find((found) => !found.closest(".code-row, [hidden]"));
  if (key === "j" || (key === "ArrowDown" && !inNote)) step(1);
  else if (key === "k" || (key === "ArrowUp" && !inNote)) step(-1);
  else if (key === " " && !target.matches("button, a")) note.scrollNote(event.shiftKey ? -1 : 1);
  else if (key === "Escape") note.forgetSelection();
  else if (!control || event.repeat) return;
  else if (control.matches("select")) {
    control.selectedIndex = (control.selectedIndex + 1) % control.length;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else control.click();
  event.preventDefault();
});

for (const name of ["keydown", "pointerdown", "pointermove", "wheel"]) {
  document.addEventListener(name, () => (lastInput = Date.now()), { passive: true });
}

// Learn of new suggestions, and tell the server while the coder is active, which keeps the claim and the sign-in.
async function pulse() {
  const active = lastInput > lastKeepAlive && Date.now() - lastKeepAlive > KEEP_ALIVE_MS;
  if (active) lastKeepAlive = Date.now();
  const response = await (active ? post("pulse/") : get("pulse/"));
  if (response.status === 401) outbox.reportSignedOut();
  if (!response.ok) return;
  outbox.reportSignedIn();
  const news = await response.json();
  // Someone else's decisions are not swapped in under a coder's hands: the next save tells of them.
  const mayShow = ({ revision }) =>
    outbox.isEmpty() && !dialogIsOpen() &&
    (revision === outbox.knownRevision() || (revision > outbox.knownRevision() && !bench.querySelector('[data-key="F"]')));
  if ((news.stamp === stamp && news.revision === outbox.knownRevision()) || !mayShow(news)) return;
  const state = await (await get("parts/")).json();
  if (!mayShow(state)) return;
  outbox.adoptRevision(state.revision);
  show(state);
}

async function keepInStep() {
  const started = Date.now();
  for (;;) {
    // Suggestions usually come within a moment, so the first pauses are the shortest.
    const brief = Math.min((Date.now() - started) / 2, WAITING_PULSE_MS);
    const eager = document.getElementById("waiting") && Date.now() - Math.max(started, lastInput) < KEEP_ALIVE_MS;
    await new Promise((resolve) => setTimeout(resolve, eager ? brief : PULSE_MS));
    // A pulse that fails changes nothing, and the next one tries again.
    if (!document.hidden) await pulse().catch(() => {});
  }
}

choose(null);
outbox.start(show);
startAsking(actOnRow);
keepInStep();
