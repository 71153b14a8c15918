// Lays the changes that are still on their way over the lists that the server drew, so that keys act on what the
// coder has done, however slow the network is. Doing so twice changes nothing.
import { bench } from "./server.js";

export const rows = () => [...bench.querySelectorAll(".code-row")];
export const rowOf = (code) => rows().find((row) => row.dataset.code === code);
export const codedRows = () => rows().filter((row) => row.dataset.place === "coded");
export const codedRow = (code) => codedRows().find((row) => row.dataset.code === code);

const words = (list = "") => list.split(" ").filter(Boolean);

export function describe({ action, code, to, reason, poa, position, codes, principal, indicators }) {
  const confirmed = [principal && `${principal} as principal`, indicators && `POA ${words(indicators).join(", ").replaceAll(":", " ")}`];
  return {
    accept_sure: `Accept ${words(codes).join(", ")}`,
    confirm: `Confirm ${confirmed.filter(Boolean).join(" and ")}`,
    accept: `Accept ${code}`,
    reject: `Reject ${code} (${reason})`,
    swap: `Swap ${code} for ${to}`,
    move: Number(position) ? `Move ${code} to place ${Number(position) + 1}` : `Make ${code} principal`,
    poa: poa ? `Set POA of ${code} to ${poa}` : `Clear POA of ${code}`,
    evidence: `Attach evidence to ${code}`,
    override: `Let ${code} stand (${reason})`,
    hold: `Hold (${reason})`,
    reopen: `Reopen (${reason})`,
    retry: "Score again",
  }[action] ?? action[0].toUpperCase() + action.slice(1);
}

// The decisions among these that no waiting Undo takes back.
export function standing(entries) {
  const undone = new Set(entries.map(({ undoes }) => undoes));
  return entries.filter(({ fields, token }) => fields.action in effects && !undone.has(token));
}

function newRow(code, title) {
  const row = document.getElementById("new-row").content.firstElementChild.cloneNode(true);
  row.dataset.code = row.querySelector(".code").textContent = code;
  row.querySelector(".title").firstChild.data = `${title ?? ""} `;
  for (const name of ["aria-label", "data-ask"]) {
    for (const control of row.querySelectorAll(`[${name}]`)) {
      control.setAttribute(name, control.getAttribute(name).replace("CODE", code));
    }
  }
  if (!bench.querySelector('[data-key="F"]')) for (const control of row.querySelectorAll("button, select")) control.remove();
  return row;
}

function put(code, { title, row: offeredAs }) {
  if (codedRow(code)) return codedRow(code);
  const added = newRow(code, title);
  const proposal = rowOf(code)?.querySelector(".poa-proposal");
  if (proposal) added.querySelector(".line").after(proposal);
  for (const row of rows()) if (row.dataset.place !== "coded" && [code, offeredAs].includes(row.dataset.code)) row.remove();
  const list = document.getElementById("coded");
  list.querySelector(".list-note")?.remove();
  return list.appendChild(added);
}

function settle(row) {
  row.classList.remove("is-missing", "is-doubtful");
  row.removeAttribute("data-flagged");
  return row;
}

// Each makes its change, and returns the row, or the rows, that are to say so.
const effects = {
  accept: ({ code }, entry) => settle(put(code, entry)),
  accept_sure: ({ codes }, { titles }) => words(codes).map((code) => settle(put(code, { title: titles[code] }))),
  confirm({ principal, indicators }, entry) {
    if (principal) settle(put(principal, entry));
    const first = principal ? effects.move({ code: principal, position: 0 }) : null;
    return [first, ...words(indicators).map((pair) => pair.split(":")).map(([code, poa]) => effects.poa({ code, poa }))];
  },
  evidence: ({ code }, entry) => put(code, entry),
  override: ({ code }) => codedRow(code),
  reject({ code }) {
    const row = rowOf(code);
    if (!row) return null;
    row.dataset.place = "rejected";
    row.classList.add("is-rejected");
    for (const control of row.querySelectorAll("select, .options, .tools, .no, .sure, .poa-proposal")) control.remove();
    return settle(row);
  },
  swap({ code, to }, entry) {
    const old = codedRow(code);
    const row = put(to, entry);
    if (!old || old === row) return row;
    const [poa, inherited] = [row, old].map((each) => each.querySelector("[data-poa]"));
    if (poa && inherited) poa.value ||= inherited.value;
    if (codedRows().indexOf(row) > codedRows().indexOf(old)) old.before(row);
    old.remove();
    return row;
  },
  move({ code, position }) {
    const row = codedRow(code);
    const others = codedRows().filter((other) => other !== row);
    if (row) document.getElementById("coded").insertBefore(row, others[position] ?? null);
    return row;
  },
  poa({ code, poa }) {
    const list = codedRow(code)?.querySelector("[data-poa]");
    if (list) list.value = poa;
    return codedRow(code);
  },
};

function markWaiting(row, label, isStuck) {
  row.querySelector(".waiting")?.remove();
  const badge = row.querySelector(".title").appendChild(document.createElement("span"));
  badge.className = `badge waiting ${isStuck ? "error" : "info"}`;
  badge.textContent = isStuck ? "Not saved" : "Saving…";
  badge.title = label;
}

export function layOver(entries, { isStuck }) {
  for (const entry of standing(entries)) {
    const changed = [effects[entry.fields.action](entry.fields, entry)].flat();
    for (const row of changed.filter(Boolean)) markWaiting(row, entry.label, isStuck);
  }
  const coded = codedRows();
  for (const row of rows()) {
    const place = coded.indexOf(row);
    const shown = { first: place === 0, "not-first": place > 0, "not-last": place >= 0 && place < coded.length - 1 };
    for (const part of row.querySelectorAll("[data-when]")) part.hidden = !shown[part.dataset.when];
  }
}
