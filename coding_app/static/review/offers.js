// What one key takes: the sure suggestions, and the proposals. Both are read from the page with the waiting changes
// laid over it, and an action names its codes, so it does what the coder saw whenever it reaches the server.
import { codedRow, codedRows, rowOf, rows } from "./waiting.js";

const principalLine = () => document.getElementById("proposed-principal");
const proposalIn = (element) => element?.querySelector(".poa-proposal:not([hidden])")?.dataset.proposed;

export function sureRows() {
  return rows().filter(({ dataset }) => dataset.place === "offered" && "sure" in dataset);
}

// Its code and title, unless the coder has answered it.
export function openPrincipal() {
  const line = principalLine();
  return line && !line.hidden ? line.dataset : null;
}

// Pairs of code and indicator. `withPrincipal` adds that of a principal diagnosis which is not on the chart yet.
export function openIndicators({ withPrincipal = false } = {}) {
  const pairs = codedRows().map((row) => [row.dataset.code, proposalIn(row)]);
  if (withPrincipal && openPrincipal()) pairs.unshift([openPrincipal().code, proposalIn(principalLine())]);
  return pairs.filter(([, poa]) => poa);
}

function isAnswered({ code, rivals }, changes) {
  const first = codedRows()[0]?.dataset.code;
  const answers = (fields) =>
    fields.principal ||
    (fields.action === "move" && [code, first].includes(fields.code)) ||
    (["reject", "swap"].includes(fields.action) && fields.code === code) ||
    (first === code && [fields.to, fields.action === "accept" && fields.code, ...(fields.codes?.split(" ") ?? [])].includes(code));
  return changes.some(({ fields }) => answers(fields)) || (!codedRow(code) && rivals.split(" ").some(codedRow));
}

function drawProposals(changes) {
  for (const row of codedRows()) {
    const proposal = row.querySelector(".poa-proposal");
    if (proposal) proposal.hidden = Boolean(row.querySelector("[data-poa]")?.value);
  }
  const line = principalLine();
  if (line) {
    line.hidden = isAnswered(line.dataset, changes);
    // Once the code is on the chart, its own row has the indicator.
    line.querySelector(".poa-proposal")?.toggleAttribute("hidden", rowOf(line.dataset.code)?.dataset.place === "coded");
  }
  const indicators = openIndicators();
  const later = indicators.filter(([, poa]) => poa === "N").map(([code]) => code);
  const present = indicators.length - later.length;
  const summary = [later.length && `N for ${later.join(", ")}`, present && `Y for ${present} code${present === 1 ? "" : "s"}`];
  const list = document.getElementById("proposed-indicators");
  list.querySelector("span").textContent = `${summary.filter(Boolean).join("; ")}.`;
  list.hidden = !indicators.length;
  const panel = document.getElementById("proposals");
  panel.hidden = !indicators.length && !openPrincipal();
  panel.classList.toggle("has-both", indicators.length > 0 && Boolean(openPrincipal()));
}

// `changes` are those that have just been laid over the lists.
export function drawOffers(changes) {
  drawProposals(changes);
  const button = document.getElementById("accept-sure");
  if (!button) return;
  button.hidden = !sureRows().length;
  button.querySelector("span").textContent = `Accept ${sureRows().length} sure`;
}
