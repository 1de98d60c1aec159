// The graph, drawn by vis-network. Labels are drawn here instead, at a constant size and most
// important first, so that they stay readable and apart at any zoom.

const MAX_SIMULATED_NODES = 200;
const MAX_LABELS = 70;
const LABEL_CHARS = 38;
const LABEL_HEIGHT = 16;
const MARKED_EDGES = { supersedes: "decision", conflicts_with: "error", fixes: "task" };

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const radiusOf = (node) =>
  (node.type === "decision" ? 10 : 6) + Math.min(9, 1.3 * Math.sqrt(node.links.length));

function shortLabel({ label, type }, maxChars) {
  const chars = [...label];
  if (chars.length <= maxChars) return label;
  return type === "file"
    ? "…" + chars.slice(1 - maxChars).join("")
    : chars.slice(0, maxChars - 1).join("") + "…";
}

class GraphView {
  nodes = [];
  selected = null;
  hovered = null;

  constructor(container, onSelect) {
    this.container = container;
    this.network = new vis.Network(
      container,
      {},
      {
        layout: { improvedLayout: false, randomSeed: 1 },
        nodes: { shape: "dot", borderWidth: 2, borderWidthSelected: 4 },
        edges: { smooth: false, hoverWidth: 0, selectionWidth: 1.2 },
        interaction: { hover: true, hoverConnectedEdges: false },
        physics: {
          solver: "forceAtlas2Based",
          forceAtlas2Based: { springLength: 110, centralGravity: 0.012 },
          stabilization: { iterations: 200, fit: false },
        },
      },
    );
    this.network.on("click", ({ nodes }) => onSelect(nodesById.get(nodes[0]) ?? null));
    this.network.on("hoverNode", ({ node }) => (this.hovered = nodesById.get(node)));
    this.network.on("blurNode", () => (this.hovered = null));
    this.network.on("afterDrawing", (context) => this.drawLabels(context));
    this.network.on("stabilizationIterationsDone", () => {
      this.network.setOptions({ physics: { enabled: false } });
      this.settle();
    });
  }

  show(nodes) {
    const places = layOut(nodes);
    const small = nodes.length <= MAX_SIMULATED_NODES;
    this.colours = Object.fromEntries(
      ["page", "text", "muted", "edge"].map((name) => [name, themeColour(`--${name}`)]),
    );
    this.nodes = [...nodes].sort(byPriority);
    this.hovered = null;
    this.container.setAttribute("aria-busy", "true");
    this.network.setOptions({
      physics: { enabled: small && nodes.length > 0 },
      interaction: { hideEdgesOnDrag: !small, hideEdgesOnZoom: !small },
    });
    this.network.setData({
      nodes: nodes.map((node) => ({ ...places.get(node), ...this.nodeStyle(node) })),
      edges: memory.edges
        .filter((edge) => [edge.source, edge.target].every((id) => places.has(nodesById.get(id))))
        .map((edge) => this.edgeStyle(edge, small)),
    });
    if (!small || !nodes.length) this.settle();
  }

  nodeStyle(node) {
    const border = COLOURS[node.type];
    const background = node.retired ? this.colours.page : border;
    const marked = { background, border: this.colours.text };
    const color = { background, border, highlight: marked, hover: marked };
    return { id: node.id, size: radiusOf(node), color };
  }

  edgeStyle({ source, target, type }, small) {
    const marked = COLOURS[MARKED_EDGES[type]];
    const directed = type !== "related_to" && type !== "conflicts_with";
    return {
      from: source,
      to: target,
      width: marked ? 2 : 1,
      color: { color: marked ?? this.colours.edge, highlight: marked ?? this.colours.text },
      ...(small && directed && { arrows: { to: { enabled: true, scaleFactor: 0.55 } } }),
    };
  }

  settle() {
    this.fit();
    this.select(this.selected);
    this.container.setAttribute("aria-busy", "false");
  }

  fit() {
    this.network.fit({ maxZoomLevel: 1.5 });
    this.network.moveTo({ scale: this.network.getScale() * 0.92 });
  }

  select(node, { reveal = false } = {}) {
    this.selected = node;
    const shown = this.nodes.includes(node);
    this.network.selectNodes(shown ? [node.id] : []);
    if (shown && reveal && (this.network.getScale() < 0.5 || !this.onScreen(node))) {
      this.network.focus(node.id, { scale: Math.max(0.9, this.network.getScale()) });
    }
  }

  /** A node's place in the container, if it is in sight. */
  onScreen(node, { clientWidth, clientHeight } = this.container) {
    const at = this.network.canvasToDOM(this.network.getPosition(node.id));
    return at.x > 0 && at.y > 0 && at.x < clientWidth && at.y < clientHeight ? at : null;
  }

  drawLabels(context) {
    if (!this.nodes.length) return;
    const { clientWidth, clientHeight } = this.container;
    const scale = this.network.getScale();
    const shown = new Set(this.nodes);
    const neighbours = this.selected?.links.map((link) => link.other) ?? [];
    const taken = [];
    context.save();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, { textBaseline: "middle", lineWidth: 4, lineJoin: "round" });
    context.strokeStyle = this.colours.page;
    const free = (left, y, width) =>
      taken.every(
        (box) =>
          Math.abs(box.y - y) >= LABEL_HEIGHT ||
          left > box.right + 8 ||
          left + width < box.left - 8,
      );
    for (const node of new Set([this.hovered, this.selected, ...neighbours, ...this.nodes])) {
      const at = shown.has(node) && this.onScreen(node, { clientWidth, clientHeight });
      if (!at) continue;
      const offset = radiusOf(node) * scale + LABEL_HEIGHT * 0.7;
      const rows = [at.y + offset, at.y - offset].filter((y) => free(at.x, y, 0));
      if (!rows.length) continue;
      const marked = node === this.hovered || node === this.selected;
      const text = shortLabel(node, marked ? 2 * LABEL_CHARS : LABEL_CHARS);
      context.font = `${marked ? 600 : 400} 12px system-ui, sans-serif`;
      const { width } = context.measureText(text);
      const left = Math.max(4, Math.min(at.x - width / 2, clientWidth - width - 4));
      const y = rows.find((y) => free(left, y, width));
      if (y === undefined) continue;
      context.fillStyle = node.retired ? this.colours.muted : this.colours.text;
      context.strokeText(text, left, y);
      context.fillText(text, left, y);
      // In a far view of a large graph, more than a few labels would hide its shape.
      if (taken.push({ left, right: left + width, y }) >= MAX_LABELS * Math.min(1, scale * 2))
        break;
    }
    context.restore();
  }
}
