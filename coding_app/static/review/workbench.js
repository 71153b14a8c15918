// The workbench: the current code, the keys, and keeping the page in step with the server, which renders it.
// A button names its action in data-action or data-do, and its key in data-key.
import * as outbox from "../site/outbox.js";
import * as note from "./note.js";
import { drawOffers, openIndicators, openPrincipal, sureRows } from "./offers.js";
import { openPicker } from "./picker.js";
import { ask, forgetDraft, startAsking } from "./reason.js";
import { bench, fragment, get, post } from "./server.js";
import { codedRows, describe, layOver, rowOf, rows, standing } from "./waiting.js";

const WAITING_PULSE_MS = 250;
const PULSE_MS = 4000;
const KEEP_ALIVE_MS = 30_000;
const LISTS = ["codes", "offers"];

const { url, name, identity } = bench.dataset;
const partOf = (part) => bench.querySelector(`[data-part="${part}"]`);
const parts = Object.fromEntries(LISTS.map((part) => [part, partOf(part).innerHTML]));
let { stamp } = bench.dataset;
let revision = Number(bench.dataset.revision);
let drawn = "";
// Changes that another tab has delivered. They stay laid over the page until it has the chart with them in.
let delivered = [];
let current = null;
let lastInput = 0;
let lastKeepAlive = 0;

const waiting = () => [...delivered, ...outbox.entries(url)];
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

function show(state) {
  if (state.revision < revision) return; // It was overtaken on its way.
  ({ revision, stamp } = state);
  keepingFocus(() => {
    for (const [part, html] of Object.entries(state.parts)) {
      if (parts[part] !== html && !LISTS.includes(part)) partOf(part).innerHTML = html;
      parts[part] = html;
    }
    drawLists();
  });
}

// The server's lists, with the changes that it has yet to take laid over them.
function drawLists() {
  const changes = waiting().filter(({ refusal }) => !refusal?.isFleeting);
  const isStuck = outbox.isInTrouble() || changes.some(({ refusal }) => refusal);
  const content = JSON.stringify([LISTS.map((part) => parts[part]), changes.map(({ token }) => token), changes.length && isStuck]);
  if (content === drawn) return;
  if (drawn) for (const part of LISTS) partOf(part).innerHTML = parts[part];
  drawn = content;
  layOver(changes, { isStuck });
  drawOffers(standing(changes));
  const unsaved = `${changes.length} change${changes.length === 1 ? "" : "s"} not saved`;
  const saveState = document.getElementById("save-state");
  saveState.textContent = !changes.length ? "All changes saved" : isStuck ? unsaved : "Saving…";
  saveState.classList.toggle("unsaved", isStuck && changes.length > 0);
}

function keepingFocus(redraw) {
  if (!bench.isConnected) return;
  const focused = document.activeElement;
  const place = rows().indexOf(rowOf(current));
  redraw();
  const row = rowOf(current) ?? rows()[Math.min(place, rows().length - 1)];
  choose(row, { focus: !focused.isConnected && !dialogIsOpen(), scroll: false });
}

async function refresh(change) {
  if (change) delivered.push(change);
  const state = await get("parts/").then((response) => response.json()).catch(() => null);
  delivered = delivered.filter((other) => other !== change);
  if (state) show(state);
  else keepingFocus(drawLists);
}

function leave(next) {
  bench.inert = true;
  location.assign(next);
}

// `row` is the code of the row that was acted on, and `title` that of any code that is added, or `titles` of several.
function act({ row, title, titles, ...fields }) {
  const seen = waiting().map(({ token }) => token);
  const undone = fields.action === "undo" ? standing(waiting()).at(-1) : null;
  const label = undone ? `Undo: ${undone.label}` : describe(fields);
  outbox.send({ url, name, identity, fields, label, row, title, titles, revision, seen, undoes: undone?.token });
  rowOf(current)?.scrollIntoView({ block: "nearest" });
}

// After a verdict, go on to the next code, so that a list can be worked through with one key.
function actOnRow(fields) {
  const row = rowOf(fields.row);
  if (row && ["accept", "reject"].includes(fields.action)) {
    const all = rows().filter((other) => other === row || other.dataset.place !== "rejected");
    const here = all.indexOf(row);
    choose(all[here + 1] ?? all[here - 1] ?? row);
  }
  act(fields);
  if (fields.to) choose(rowOf(fields.to));
}

function add(code, title) {
  const { start, end } = note.selection ?? {};
  act(note.selection ? { action: "evidence", code, title, start, end } : { action: "accept", code, title });
  note.forgetSelection();
  choose(rowOf(code));
}

function move(code, by) {
  act({ action: "move", code, position: codedRows().indexOf(rowOf(code)) + by });
}

function acceptSure() {
  const sure = sureRows().map(({ dataset }) => [dataset.code, dataset.title]);
  if (!sure.length) return;
  act({ action: "accept_sure", codes: sure.map(([code]) => code).join(" "), titles: Object.fromEntries(sure) });
  // What is left needs a closer look.
  choose(rows().find((row) => row.dataset.place === "offered") ?? rowOf(sure[0][0]));
}

function confirmProposals(principal, pairs) {
  if (!principal && !pairs.length) return;
  const indicators = pairs.map((pair) => pair.join(":")).join(" ");
  act({ action: "confirm", principal: principal?.code ?? "", title: principal?.title, indicators });
}

const commands = {
  acceptSure,
  confirm: () => confirmProposals(openPrincipal(), openIndicators({ withPrincipal: true })),
  confirmPrincipal: () => confirmProposals(openPrincipal(), []),
  confirmIndicators: () => confirmProposals(null, openIndicators()),
  search: () => openPicker({ title: "Add a code", query: note.selection?.text.slice(0, 200), pick: add }),
  browse: () => openPicker({ title: "Add a code", focusTree: true, pick: add }),
  refine({ code, place }) {
    const swap = (to, title) => actOnRow({ action: "swap", code, to, title });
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
  attach: () => current && add(current, rowOf(current).dataset.title),
  up: ({ code }) => move(code, -1),
  down: ({ code }) => move(code, 1),
  finish() {
    const count = bench.querySelectorAll(".code-row[data-flagged]").length;
    if (!count) return act({ action: "finish" });
    document.getElementById("finishing-title").textContent = `${count} flag${count === 1 ? " is" : "s are"} still open`;
    document.getElementById("finishing").showModal();
  },
  finishAnyway() {
    commands.close();
    act({ action: "finish" });
  },
  help: () => document.getElementById("help").showModal(),
  close: () => bench.querySelector("dialog[open]").close(),
  async similar() {
    document.getElementById("similar").showModal();
    document.getElementById("neighbours").innerHTML = (await fragment(get("similar/"))).html;
  },
};

bench.addEventListener("click", ({ target }) => {
  const row = target.closest(".code-row");
  const button = target.closest("[data-action], [data-do]");
  if (row && row.dataset.code !== current) choose(row, { focus: !target.closest("select") });
  if (button?.dataset.do) {
    commands[button.dataset.do](row?.dataset);
  } else if (button) {
    const { key, when, ask: question, instead, ...fields } = button.dataset;
    if (row) Object.assign(fields, { row: row.dataset.code, code: instead ?? row.dataset.code });
    fields.title ??= row?.dataset.title;
    if (question) ask(question, fields);
    else if (button.ariaDisabled !== "true" || standing(waiting()).length) actOnRow(fields);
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
  if (modified || dialogIsOpen() || bench.inert || !bench.isConnected || target.matches("input, textarea, select")) return;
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
  else if (!control || control.hidden || event.repeat) return;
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
  if (response.status === 401) outbox.setTrouble(outbox.SIGNED_OUT);
  if (response.status === 404) {
    forgetDraft();
    showChartIsGone();
  }
  if (!response.ok) return;
  if (!outbox.entries().length) outbox.setTrouble("", { onlyIf: outbox.SIGNED_OUT });
  const news = await response.json();
  // Someone else's decisions are not swapped in under a coder's hands: the next save tells of them.
  const mayShow = (state) => !dialogIsOpen() && (state.revision === revision || !bench.querySelector('[data-key="F"]'));
  if ((news.stamp === stamp && news.revision === revision) || !mayShow(news)) return;
  const state = await (await get("parts/")).json();
  if (mayShow(state)) show(state);
}

async function keepInStep() {
  const started = Date.now();
  while (bench.isConnected) {
    // Suggestions usually come within a moment, so the first pauses are the shortest.
    const brief = Math.min((Date.now() - started) / 2, WAITING_PULSE_MS);
    const eager = document.getElementById("waiting") && Date.now() - Math.max(started, lastInput) < KEEP_ALIVE_MS;
    await new Promise((resolve) => setTimeout(resolve, eager ? brief : PULSE_MS));
    // A pulse that fails changes nothing, and the next one tries again.
    if (!document.hidden) await pulse().catch(() => {});
  }
}

document.addEventListener("visibilitychange", () => document.hidden || pulse().catch(() => {}));

keepingFocus(drawLists);
outbox.attach({ url, revision: () => revision, show, refresh, leave, redraw: () => keepingFocus(drawLists) });
startAsking(actOnRow);
keepInStep();
