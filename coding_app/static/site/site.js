// Behaviour that any page can ask for with a data attribute, since inline handlers are forbidden.
"use strict";

// <form data-confirm="Question?"> or <button data-confirm="Question?">
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  // <select data-submit> sends its form as soon as it changes.
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  // <input type="checkbox" data-check-all="name"> ticks every box of that name.
  if (target.dataset.checkAll) {
    for (const box of document.getElementsByName(target.dataset.checkAll)) box.checked = target.checked;
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
});

// A request from a page whose sign-in has expired is redirected to the sign-in page, which is no fragment.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (/^\s*<!doctype/i.test(detail.serverResponse) && detail.serverResponse.includes('autocomplete="current-password"')) {
    detail.shouldSwap = false;
  }
});
