// Requests about the open chart. Paths are relative to the chart's own address.
export const bench = document.getElementById("bench");
const PATIENCE_MS = 30_000;

export function get(path) {
  return fetch(bench.dataset.url + path + location.search, { signal: AbortSignal.timeout(PATIENCE_MS) });
}

export function post(path, fields = {}) {
  return fetch(bench.dataset.url + path + location.search, {
    method: "POST",
    headers: { "X-CSRFToken": csrfToken() },
    body: new URLSearchParams(fields),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
}

// The HTML of a reply, or a notice to show in its place.
export async function fragment(request) {
  const response = await request.catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text().catch(() => null) : null;
  if (html !== null) return { html, isAnswered: true };
  const cause = response?.status === 401 ? "Your sign-in has expired." : "The server did not answer. Try again.";
  return { html: `<p class="notice error" role="alert">${cause}</p>`, isAnswered: false };
}
