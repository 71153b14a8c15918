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

// Signing in again, in any tab, replaces the token that a page was rendered with.
function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
});

// <form data-keep> holds text that took work to write. It is sent only once the server is known to take it.
let cleared = null;
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-keep]") || event.defaultPrevented || form === cleared) return;
  event.preventDefault();
  const response = await fetch(document.querySelector(".banners").getAttribute("hx-get")).catch(() => null);
  form.querySelector(".not-sent")?.remove();
  if (response?.ok) {
    form.elements.csrfmiddlewaretoken.value = csrfToken();
    cleared = form;
    form.requestSubmit(submitter);
    cleared = null;
    return;
  }
  const notice = Object.assign(document.createElement("p"), { className: "notice error not-sent", role: "alert" });
  if (response?.status === 401) {
    const link = Object.assign(document.createElement("a"), { href: "/", target: "_blank", textContent: "Sign in again" });
    notice.append("Not sent: your sign-in has expired. ", link, " in a new tab, then send this form again.");
  } else {
    notice.append("Not sent: the server cannot be reached. What you wrote is still here, so try again shortly.");
  }
  form.prepend(notice);
  notice.scrollIntoView({ block: "center" });
});
