// The side panel: a list of the nodes shown, or one node with its evidence and its history.

// How a link reads from its source, and from its target.
const LINK_HEADINGS = {
  conflicts_with: ["Conflicts with", "Conflicts with"],
  fixes: ["Fixes", "Fixed by"],
  implements: ["Implements", "Implemented by"],
  blocks: ["Blocks", "Blocked by"],
  depends_on: ["Depends on", "Needed by"],
  part_of: ["Part of", "Includes"],
  related_to: ["Related", "Related"],
};

function fillPanel(...children) {
  byId("panel").replaceChildren(...children.flat().filter(Boolean));
  byId("panel").scrollTop = 0;
}

function section(heading, items, render, pageSize = 10) {
  return items.length ? [element("h3", "", heading), paged(items, render, pageSize)] : [];
}

function showList(nodes, onSelect) {
  const sorted = [...nodes].sort(byPriority);
  const render = (node) => row(node, onSelect);
  const current = (type) => sorted.filter((node) => node.type === type && !node.retired);
  const history = sorted.filter((node) => node.retired);
  fillPanel(
    ...typeOrder.map((type) => section(memory.types[type], current(type), render, 25)),
    section("History", history, render, 25),
  );
}

/** Everything that replaced this node or was replaced by it, however indirectly, newest first. */
function chainOf(node) {
  const chain = new Set([node]);
  for (const member of chain) {
    for (const { type, other } of member.links) if (type === "supersedes") chain.add(other);
  }
  return chain.size > 1 ? [...chain].sort((a, b) => a.retired - b.retired || b.time - a.time) : [];
}

function quotation(item) {
  const time = Date.parse(item.at);
  const source = [
    `${memory.assistants[item.assistant]} (${item.speaker})`,
    `${dayFormat.format(time)}, ${timeFormat.format(time)}`,
    item.branch,
    item.session && `session ${item.session.slice(0, 8)}`,
  ];
  return element(
    "figure",
    "",
    item.quote && element("q", "", item.quote),
    element("figcaption", "muted", source.filter(Boolean).join(" · ")),
    editor && button("link", () => editor.postMessage({ turn: item.event }), "Open the turn"),
  );
}

function fileLine(path) {
  return editor
    ? button("link", () => editor.postMessage({ file: path }), path)
    : element("div", "", path);
}

function linkSections(node, onSelect) {
  const groups = new Map(Object.values(LINK_HEADINGS).flatMap((pair) => pair.map((h) => [h, []])));
  for (const { type, other, outgoing } of node.links) {
    groups.get(LINK_HEADINGS[type]?.[outgoing ? 0 : 1])?.push(other);
  }
  return [...groups].flatMap(([heading, others]) =>
    section(heading, others.sort(byPriority), (other) => row(other, onSelect)),
  );
}

function showDetails(node, onSelect, onFocus) {
  const kind = [node.rule ? "rule" : node.type, spaced(node.status), node.pinned && "pinned"];
  const close = button("", () => onSelect(null), "×");
  close.title = "Back to the list (Esc)";
  const step = (member) =>
    row(member, onSelect, member.retired ? dayFormat.format(member.time) : "current");
  fillPanel(
    element("div", "kind muted", dot(node), kind.filter(Boolean).join(" · "), close),
    element("h2", "", node.label),
    node.rationale && element("p", "", element("b", "", "Why: "), node.rationale),
    node.rejected.length > 0 &&
      element("p", "", element("b", "", "Instead of: "), node.rejected.join(", ")),
    node.links.length > 0 && button("link", () => onFocus(node), "Show only its neighbourhood"),
    section("How it changed", chainOf(node), step),
    section("Evidence", node.evidence, quotation, 5),
    section("Files", node.type === "file" && !editor ? [] : node.files, fileLine),
    linkSections(node, onSelect),
  );
}
