// Keeps the page up to date in place, so that the focus, the scroll position and half-typed words
// stay, and says so when it cannot.
"use strict";

const INTERVAL_MS = 10_000;
// Longer than a slot's page waits for GitHub.
const PATIENCE_MS = 20_000;

const banner = document.getElementById("stale");
const follow = document.querySelector("#follow input");
let title = document.title;
let isFetching = false;

// Makes `old` look like `fresh`, keeping every node that it can. One with an id is found wherever it has moved.
function patch(old, fresh) {
  if (old.isEqualNode(fresh) || old.nodeName === "FORM") return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  const unused = [...old.childNodes];
  const wanted = [...fresh.childNodes].map((node) => {
    const index = unused.findIndex((it) => it.nodeName === node.nodeName && it.id === node.id);
    if (index < 0) return node;
    const [kept] = unused.splice(index, 1);
    patch(kept, node);
    return kept;
  });
  for (const node of unused) node.remove();
  wanted.forEach((node, index) => {
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
  });
}

function show(page) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    patch(part, page.querySelector(`[data-live="${part.dataset.live}"]`));
  }
  // Moving a node takes the focus from it.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  title = page.title;
}

function markStale(isStale) {
  banner.hidden = !isStale;
  banner.querySelector(".lost").hidden = !follow.checked;
  document.body.classList.toggle("stale", isStale);
  document.title = isStale ? `${banner.dataset.title}: ${title}` : title;
}

async function refresh() {
  if (!follow.checked) return markStale(true);
  if (isFetching) return;
  isFetching = true;
  try {
    // Spelt out, since `fetch` refuses an address with a password in it.
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { headers: { accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!reply.ok) throw new Error(reply.statusText);
    show(new DOMParser().parseFromString(await reply.text(), "text/html"));
    markStale(!follow.checked);
  } catch {
    markStale(true);
  } finally {
    isFetching = false;
  }
}

follow.parentElement.hidden = false;
follow.addEventListener("change", refresh);
// A phone stops timers while the page is out of sight.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(refresh, INTERVAL_MS);
