// Drag and drop for the import form. Limits are checked here too, so that nobody waits for an upload that must fail.
"use strict";

const form = document.getElementById("upload");
const input = form.elements.files;
const zone = form.querySelector(".dropzone");
const uploading = document.getElementById("uploading");

function describeChoice() {
  const files = [...input.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const { mostFiles, mostBytes } = form.dataset;
  let problem = "";
  if (files.length > Number(mostFiles)) problem = `That is over the limit of ${mostFiles} files. Put them in a ZIP.`;
  if (bytes > Number(mostBytes)) problem = `That is over the limit of ${mostBytes / 2 ** 30} GB. Import it in parts.`;
  input.setCustomValidity(problem);
  const names = files.slice(0, 5).map((file) => file.name).join(", ");
  document.getElementById("chosen").textContent = problem || names + (files.length > 5 ? ` and ${files.length - 5} more` : "");
}

async function filesOf(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return files;
    for (const child of children) if (!child.name.startsWith(".")) files.push(...await filesOf(child));
  }
}

// The whole page takes the drop: a near miss would otherwise open the note in the browser.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("active");
});
document.addEventListener("dragleave", () => zone.classList.remove("active"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  zone.classList.remove("active");
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesOf(entry) : [item.getAsFile()];
  });
  const all = new DataTransfer();
  for (const file of [...input.files, ...(await Promise.all(dropped)).flat()]) all.items.add(file);
  input.files = all.files;
  describeChoice();
});
input.addEventListener("change", describeChoice);
form.addEventListener("submit", () => { uploading.hidden = false; });
window.addEventListener("pageshow", () => { uploading.hidden = true; });
