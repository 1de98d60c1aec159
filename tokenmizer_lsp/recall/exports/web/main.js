// The controls, and the state that they share with the views.

const MAX_NEIGHBOURHOOD = 150;
const state = { view: "graph", types: new Set(), selected: null, focus: null, matches: [] };
const graph = new GraphView(byId("graph"), (node) => select(node, { reveal: false }));

/** The nodes within two links, or within one where two would bring too many. */
function neighbourhood(node) {
  const widen = (nodes) => new Set(nodes.flatMap((n) => [n, ...n.links.map((link) => link.other)]));
  const near = widen([node]);
  const far = widen([...near]);
  return [...new Set([...(far.size > MAX_NEIGHBOURHOOD ? near : far), ...chainOf(node)])];
}

function matchingNodes() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [assistant, history] = [byId("assistant").value, byId("history").checked];
  return memory.nodes.filter(
    (node) =>
      (history || !node.retired) &&
      (!state.types.size || state.types.has(node.type)) &&
      (!assistant || node.evidence.some((item) => item.assistant === assistant)) &&
      (!words.length || mentions(node, words)),
  );
}

function select(node, { reveal = true } = {}) {
  state.selected = node;
  if (node) showDetails(node, select, focusOn);
  else showList(state.matches, select);
  if (state.view === "graph") graph.select(node, { reveal });
  byId("hidden-links").hidden = !graph.hidesLinks || node !== null;
  for (const line of document.querySelectorAll(".row")) {
    line.setAttribute("aria-current", line.dataset.id === node?.id);
  }
}

function focusOn(node) {
  Object.assign(state, { focus: node, view: "graph" });
  render();
}

function render() {
  const matches = (state.matches = state.focus ? neighbourhood(state.focus) : matchingNodes());
  const total = memory.nodes.length;
  const share = matches.length < total ? `${matches.length.toLocaleString()} of ` : "";
  byId("count").textContent = `${share}${total.toLocaleString()} node${total === 1 ? "" : "s"}`;
  byId("empty").hidden = matches.length > 0;
  byId("empty").textContent = total ? "Nothing matches." : "Nothing is remembered yet.";
  byId("unfocus").hidden = !state.focus;
  for (const view of ["graph", "timeline"]) {
    byId(`${view}-view`).hidden = state.view !== view;
    byId(`show-${view}`).setAttribute("aria-pressed", state.view === view);
  }
  if (state.view === "graph") graph.show(matches);
  else showTimeline(matches, select);
  select(state.selected, { reveal: false });
}

function filterChanged() {
  Object.assign(state, { selected: null, focus: null });
  render();
}

function typeChip(type) {
  const count = memory.nodes.filter((node) => node.type === type).length;
  if (!count) return [];
  const toggle = () => {
    if (!state.types.delete(type)) state.types.add(type);
    chip.setAttribute("aria-pressed", state.types.has(type));
    filterChanged();
  };
  const number = element("span", "muted", count.toLocaleString());
  const chip = button("", toggle, dot({ type }), memory.types[type], number);
  chip.setAttribute("aria-pressed", false);
  return [chip];
}

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

function prefersDark() {
  const editorTheme = document.body.dataset.vscodeThemeKind;
  return editorTheme ? !editorTheme.endsWith("light") : darkSystem.matches;
}

function setTheme(dark) {
  const [root, theme] = [document.documentElement, dark ? "dark" : "light"];
  if (root.dataset.theme === theme) return;
  root.dataset.theme = theme;
  render();
}

byId("types").append(...typeOrder.flatMap(typeChip));
for (const [name, shown] of Object.entries(memory.assistants)) {
  byId("assistant").append(new Option(shown, name));
}

let typing;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(filterChanged, 200);
});
byId("assistant").addEventListener("change", filterChanged);
byId("history").addEventListener("change", filterChanged);
byId("fit").addEventListener("click", () => graph.fit());
byId("unfocus").addEventListener("click", () => focusOn(null));
byId("theme").addEventListener("click", () => {
  setTheme(document.documentElement.dataset.theme !== "dark");
});
for (const view of ["graph", "timeline"]) {
  byId(`show-${view}`).addEventListener("click", () => {
    Object.assign(state, { view, focus: null });
    render();
  });
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(null);
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
darkSystem.addEventListener("change", () => setTheme(prefersDark()));
new MutationObserver(() => setTheme(prefersDark())).observe(document.body, {
  attributeFilter: ["data-vscode-theme-kind"],
});
setTheme(prefersDark());
