// The list of waiting changes, which every page has. It never takes the focus: a stray key must not discard one.
const SLOW_MS = 2000;
const panel = document.getElementById("trouble");
let drawn = "";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const button = (label, onclick, ariaLabel = null) => element("button", { className: "button small", onclick, ariaLabel }, label);

function item(entry, { here, discard }) {
  const { url, name, label, refusal } = entry;
  const verb = refusal?.isFleeting ? "Dismiss" : "Discard";
  return element(
    "li",
    {},
    element(
      "span",
      {},
      url !== here && element("a", { href: url }, name),
      url !== here && ": ",
      element("strong", {}, label),
      element("span", { className: "muted" }, refusal ? ` Not ${refusal.isFleeting ? "done" : "saved"}: ${refusal.message}` : " Waiting"),
    ),
    button(verb, () => discard(entry), `${verb}: ${label}`),
  );
}

export function drawList(state) {
  const { entries, trouble, needsSignIn, here, apply, flush } = state;
  // A change that is simply on its way is shown on its row, and needs no list.
  const isNeeded = Boolean(trouble) || entries.some(({ refusal, order }) => refusal || Date.now() - order > SLOW_MS);
  const content = JSON.stringify([isNeeded && entries, trouble]);
  if (content === drawn) return;
  drawn = content;
  panel.hidden = !isNeeded;
  if (!isNeeded) return panel.replaceChildren();

  const count = entries.filter(({ refusal }) => !refusal?.isFleeting).length;
  const heading = trouble || (count ? `${count} change${count === 1 ? " is" : "s are"} not saved.` : "");
  const signIn = `${panel.dataset.signIn}?next=${encodeURIComponent(location.pathname + location.search)}`;
  const actions = [
    needsSignIn && element("a", { className: "button small", href: signIn }, "Sign in again"),
    trouble && !needsSignIn && flush && button("Try again", flush),
    entries.some(({ url, refusal }) => url === here && refusal?.mayApply) &&
      button(`Apply my change${count > 1 ? "s" : ""} anyway`, apply),
  ];
  panel.replaceChildren(
    element("div", { className: "row" }, heading && element("strong", {}, heading), ...actions),
    element("ol", {}, ...entries.map((entry) => item(entry, state))),
  );
}
