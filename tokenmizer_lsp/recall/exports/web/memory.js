// The exported graph, and the pieces that every view is built from.
// Remembered text reaches the page only as text nodes and as text drawn on the canvas.

const COLOURS = {
  decision: "#8b5cf6",
  goal: "#e0a100",
  task: "#22a565",
  error: "#e5484d",
  file: "#3d8be0",
  test: "#14a8a8",
  dependency: "#ee7d31",
  endpoint: "#d6549f",
  schema: "#8aa61f",
  api: "#6470d8",
  environment: "#b0835a",
  concept: "#b77fc9",
  project: "#64869b",
  agent: "#8a8f98",
};
const EDGE_COLOURS = {
  supersedes: COLOURS.decision,
  conflicts_with: COLOURS.error,
  fixes: COLOURS.task,
};
const PAGE_SIZE = 100;

const byId = (id) => document.getElementById(id);
const memory = JSON.parse(byId("data").textContent);
const typeOrder = Object.keys(memory.types);
const nodesById = new Map(memory.nodes.map((node) => [node.id, node]));
const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;

for (const node of memory.nodes) {
  node.retired = memory.retired.includes(node.status);
  node.time = Date.parse(node.at);
  node.links = [];
}
for (const edge of memory.edges) {
  const [source, target] = [nodesById.get(edge.source), nodesById.get(edge.target)];
  source.links.push({ type: edge.type, other: target, outgoing: true });
  target.links.push({ type: edge.type, other: source, outgoing: false });
}

const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const spaced = (name) => name.replaceAll("_", " ");
const sourceOf = (node) => memory.assistants[node.evidence[0]?.assistant] ?? "";

/** Pinned nodes, then current ones, by type and then newest first. */
function byPriority(a, b) {
  return (
    b.pinned - a.pinned ||
    a.retired - b.retired ||
    typeOrder.indexOf(a.type) - typeOrder.indexOf(b.type) ||
    b.time - a.time
  );
}

function mentions(node, words) {
  node.searchable ??= [node.label, node.rationale, spaced(node.status), node.files, node.rejected]
    .concat(node.evidence.map((item) => item.quote))
    .join(" ")
    .toLowerCase();
  return words.every((word) => node.searchable.includes(word));
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

function dot({ type, retired }) {
  const made = element("span", retired ? "dot retired" : "dot");
  made.style.setProperty("--colour", COLOURS[type]);
  return made;
}

function row(node, onSelect, note = node.status === "active" ? "" : spaced(node.status)) {
  const made = button(
    node.retired ? "row retired" : "row",
    () => onSelect(node),
    dot(node),
    element("span", "label", node.label),
    note && element("span", "muted", note),
  );
  made.dataset.id = node.id;
  return made;
}

/** A list that renders one page of its items at a time. */
function paged(items, render, pageSize = PAGE_SIZE) {
  const list = element("div");
  const showFrom = (start) => {
    const end = start + pageSize;
    list.append(...items.slice(start, end).flatMap(render));
    if (end >= items.length) return;
    const showMore = (event) => {
      event.currentTarget.remove();
      showFrom(end);
    };
    list.append(button("more", showMore, `${(items.length - end).toLocaleString()} more`));
  };
  showFrom(0);
  return list;
}
