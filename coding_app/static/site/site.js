// Behaviour that any page can ask for with a data attribute, since inline handlers are forbidden.
"use strict";

// <form data-confirm="Question?"> or <button data-confirm="Question?">
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

// The server answers a repeated form as it did the first. Forms that replace the sign-in need this as well.
const DOUBLE_CLICK_MS = 1000;
let lastSent = {};
window.addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (event.defaultPrevented || form.method !== "post") return;
  const isRepeat = form === lastSent.form && submitter === lastSent.submitter;
  if (isRepeat && timeStamp - lastSent.timeStamp < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent = { form, submitter, timeStamp };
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

// A part that refreshes itself must not go on showing old news as if it were true. <div class="live"> is dimmed.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!detail.elt.matches('[hx-trigger*="every"]')) return;
  const { status } = detail.xhr;
  const cause = { 401: "your sign-in has expired", 403: "you may no longer see it" }[status] ?? "the server is not answering";
  const banner = document.getElementById("out-of-date");
  detail.elt.classList.toggle("stale", !detail.successful);
  if (!detail.successful) banner.textContent = `This page is not up to date: ${cause}.`;
  banner.hidden = !document.querySelector(".stale");
});
document.addEventListener("htmx:afterSwap", () => {
  document.getElementById("out-of-date").hidden = !document.querySelector(".stale");
});

function showChartIsGone() {
  const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert" });
  notice.append("This chart has been deleted.");
  document.getElementById("main").replaceChildren(notice);
}

// <main data-watch="URL"> shows a chart, and must stop doing so once it is deleted.
const WATCH_MS = 4000;
const watched = document.querySelector("[data-watch]")?.dataset.watch;
async function watch() {
  if (!document.hidden && (await fetch(watched).catch(() => null))?.status === 404) showChartIsGone();
}
if (watched) {
  setInterval(watch, WATCH_MS);
  document.addEventListener("visibilitychange", watch);
}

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
