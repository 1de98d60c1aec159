// Keeps the page in step with its address.

const [view, panel, search] = ["view", "panel", "search"].map(byId);
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme = history.state?.theme;
let drawn = { address: null, side: [] };

function applyTheme() {
  const editorTheme = document.body.dataset.vscodeThemeKind;
  const dark = editorTheme ? !editorTheme.endsWith("light") : darkSystem.matches;
  document.documentElement.dataset.theme = chosenTheme ?? (dark ? "dark" : "light");
}

/** Filters that are in use stay in the page, or a date would be lost halfway through its typing. */
function fillView(children, inUse) {
  const at = children.findIndex((child) => child.className === "filters");
  if (!inUse || at < 0) return view.replaceChildren(...children);
  for (const child of [...view.children]) if (child !== inUse) child.remove();
  inUse.before(...children.slice(0, at));
  inUse.after(...children.slice(at + 1));
  for (const made of children[at].querySelectorAll("[id]")) {
    const old = byId(made.id);
    if (old !== document.activeElement) old?.replaceWith(made);
    else if (old.value !== made.value) old.value = made.value;
  }
}

function render() {
  const [before, focused] = [place, document.activeElement];
  place = currentPlace();
  if (focused !== search || search.value.trim() !== (place.q ?? "")) search.value = place.q ?? "";
  byId("back").hidden = !editor || !history.state?.depth;

  const address = addressOf({ ...place, id: "" });
  const sameList = address === drawn.address;
  if (!sameList) {
    const [main, side] = currentView();
    fillView(present(main), focused.closest(".filters"));
    drawn = { address, side };
  }
  panel.replaceChildren(...present(place.id ? details(itemsById.get(place.id)) : drawn.side));
  panel.scrollTop = 0;
  document.body.classList.toggle("open", Boolean(place.id));
  for (const each of document.querySelectorAll(".row")) {
    each.ariaCurrent = Boolean(place.id) && each.dataset.id === place.id;
  }
  return { before, sameList };
}

const rowOf = (id) => [...view.querySelectorAll(".row")].find((each) => each.dataset.id === id);
/** What a reload or Back restores beyond the address. */
const keepState = () =>
  history.replaceState({ ...history.state, top: scrollY, theme: chosenTheme }, "");

function go(address, { replace = false } = {}) {
  if (address === addressOf(place)) return;
  const [top, rowsBefore] = [scrollY, view.querySelectorAll(".row").length];
  const depth = (history.state?.depth ?? 0) + !replace;
  keepState();
  history[replace ? "replaceState" : "pushState"]({ depth, theme: chosenTheme }, "", address);
  const { before, sameList } = render();
  const listOf = (one) => addressOf({ ...one, id: "", shown: "" });
  const stays = listOf(before) === listOf(place) && view.offsetParent;
  scrollTo(0, stays ? top : 0);
  if (document.activeElement.matches("input, select")) return;
  if (place.id) panel.querySelector("h2").focus({ preventScroll: true });
  else if (sameList && rowOf(before.id)) rowOf(before.id).focus();
  else if (stays && place.shown) view.querySelectorAll(".row")[rowsBefore]?.focus();
  else view.querySelector("h2").focus({ preventScroll: true });
}

const change = (fields, options) => go(addressOf({ ...place, ...fields }), options);

function restore() {
  render();
  scrollTo(0, history.state?.top ?? 0);
}

function runSearch() {
  const q = search.value.trim();
  if (q === (place.q ?? "")) return;
  // A new search covers the whole memory. Typing on keeps its filters, and is one step for Back.
  if (place.q) change({ q, id: "", shown: "" }, { replace: !place.id });
  else go(addressOf({ q }));
}

function debounced(action, ms) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

function moveFocus(within, selector, step) {
  const stops = [...within.querySelectorAll(selector)];
  const at = stops.indexOf(document.activeElement);
  (at < 0 ? (rowOf(place.id) ?? stops[0]) : stops[at + step])?.focus();
}

function keyAction({ key, target }) {
  const rows = (step) => () => moveFocus(view, ".row, .area", step);
  const bar = (step) => () => moveFocus(target.parentNode, "a", step);
  if (key === "Escape" && place.id) return () => change({ id: "" });
  if (target === search) {
    const then = (action) => () => (runSearch(), action());
    const openFirst = () => place.q && view.querySelector(".row")?.click();
    return { ArrowDown: then(rows(1)), Enter: then(() => (search.blur(), openFirst())) }[key];
  }
  if (target.matches("input, select")) return null;
  return {
    "/": () => search.select(),
    j: rows(1),
    k: rows(-1),
    ...(target.matches("#view .row, .area") && { ArrowDown: rows(1), ArrowUp: rows(-1) }),
    ...(target.matches(".bars a") && { ArrowRight: bar(1), ArrowLeft: bar(-1) }),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && keyAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});
// An editor's webview would take a link for a jump to an element, so links are followed here.
document.addEventListener(
  "click",
  (event) => {
    const anchor = event.target.closest("a");
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    go(anchor.getAttribute("href"));
  },
  { capture: true },
);
view.addEventListener("change", ({ target }) => {
  change({ view: "history", shown: "", [target.id]: target.value });
});
search.addEventListener("input", debounced(runSearch, 150));
byId("back").onclick = () => history.back();
byId("theme").onclick = () => {
  chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  applyTheme();
  keepState();
};
darkSystem.addEventListener("change", applyTheme);
new MutationObserver(applyTheme).observe(document.body, {
  attributeFilter: ["data-vscode-theme-kind"],
});
history.scrollRestoration = "manual";
addEventListener("scroll", debounced(keepState, 150));
addEventListener("popstate", restore);
addEventListener("pagehide", keepState);
applyTheme();
restore();
