// The note's side of the workbench: showing a code's evidence, and turning a selection into offsets.
const pane = document.querySelector('[data-part="note"]');
const bar = document.getElementById("selection");
let visited = -1;

// The stretch last selected in the note. It outlives the browser's selection, which a click on a code clears.
export let selection = null;

const marksOf = (code, attribute) => [...pane.querySelectorAll(`mark[${attribute}~="${CSS.escape(code)}"]`)];

export function lightUp(code) {
  for (const mark of pane.querySelectorAll("mark.lit")) mark.classList.remove("lit");
  if (code) for (const mark of marksOf(code, "data-codes")) mark.classList.add("lit");
  bar.querySelector(".code").textContent = code ?? "";
  bar.querySelector('[data-do="attach"]').hidden = !code;
}

export function scrollToEvidence(code, { next = false } = {}) {
  const starts = marksOf(code, "data-starts");
  if (!starts.length) return;
  visited = next ? (visited + 1) % starts.length : 0;
  const { top, bottom } = starts[visited].getBoundingClientRect();
  const frame = pane.getBoundingClientRect();
  if (next || top < frame.top || bottom > frame.bottom) starts[visited].scrollIntoView({ block: "center" });
  if (next) starts[visited].animate({ boxShadow: ["0 0 0 6px var(--accent)", "none"] }, 600);
}

export function scrollNote(direction) {
  pane.scrollBy({ top: direction * 0.8 * pane.clientHeight });
}

export function forgetSelection() {
  selection = null;
  bar.hidden = true;
  if (pane.contains(getSelection().anchorNode)) getSelection().removeAllRanges();
}

// The server counts code points, and JavaScript's own lengths count an emoji as two.
function offsetOf(note, container, offset) {
  const before = new Range();
  before.selectNodeContents(note);
  const side = before.comparePoint(container, offset);
  if (side < 0) return 0;
  if (side === 0) before.setEnd(container, offset);
  return [...before.toString()].length;
}

document.addEventListener("selectionchange", () => {
  const note = document.getElementById("note");
  const chosen = getSelection();
  if (!chosen.rangeCount || !note.contains(chosen.anchorNode) || !document.querySelector('[data-key="/"]')) return;
  const range = chosen.getRangeAt(0);
  const from = offsetOf(note, range.startContainer, range.startOffset);
  const raw = [...note.textContent].slice(from, offsetOf(note, range.endContainer, range.endOffset)).join("");
  const text = raw.trim();
  const start = from + raw.length - raw.trimStart().length;
  selection = text ? { start, end: start + [...text].length, text } : null;
  bar.hidden = !selection;
  bar.querySelector("q").textContent = text.slice(0, 200);
});
