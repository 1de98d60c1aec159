// The graph, drawn by vis-network.

const MAX_SIMULATED_NODES = 400;

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const radiusOf = (node) =>
  (node.type === "decision" ? 9 : 5) + Math.min(8, 1.3 * Math.sqrt(node.links.length));

class GraphView {
  /** The nodes shown, most important first. */
  nodes = new Set();
  hidesLinks = false;
  selected = null;
  hovered = null;

  constructor(container, onSelect) {
    this.container = container;
    this.network = new vis.Network(
      container,
      {},
      {
        layout: { improvedLayout: false, randomSeed: 1 },
        nodes: { shape: "dot", borderWidth: 2, chosen: false },
        edges: { smooth: false, chosen: false },
        interaction: { hover: true, hoverConnectedEdges: false, selectConnectedEdges: false },
        physics: {
          solver: "forceAtlas2Based",
          forceAtlas2Based: { springLength: 110, centralGravity: 0.008 },
          stabilization: { iterations: 200, fit: false },
        },
      },
    );
    this.network.on("click", ({ nodes }) => onSelect(nodesById.get(nodes[0]) ?? null));
    this.network.on("hoverNode", ({ node }) => (this.hovered = nodesById.get(node)));
    this.network.on("blurNode", () => (this.hovered = null));
    this.network.on("afterDrawing", (context) => this.drawOverlay(context));
    this.network.on("stabilizationIterationsDone", () => {
      this.network.setOptions({ physics: { enabled: false } });
      this.settle();
    });
  }

  show(nodes) {
    const places = layOut(nodes);
    const small = nodes.length <= MAX_SIMULATED_NODES;
    const placeOf = (id) => places.get(nodesById.get(id));
    const edges = memory.edges.filter(({ source, target }) => placeOf(source) && placeOf(target));
    // Links that would be a grey fog wait for a selection: those to the project, which nearly
    // everything has, and in a large graph those between islands.
    const drawn = edges
      .filter(({ target }) => nodesById.get(target).type !== "project")
      .filter(({ source, target }) => small || placeOf(source).island === placeOf(target).island);
    this.hidesLinks = drawn.length < edges.length;
    this.colours = Object.fromEntries(
      ["page", "text", "muted", "edge"].map((name) => [name, themeColour(`--${name}`)]),
    );
    // The library redraws while its data is half replaced, when no node has a place.
    this.nodes = new Set();
    this.container.setAttribute("aria-busy", "true");
    this.network.setOptions({
      physics: { enabled: small && nodes.length > 0 },
      interaction: { hideEdgesOnDrag: !small, hideEdgesOnZoom: !small },
    });
    this.network.setData({
      nodes: nodes.map((node) => this.nodeStyle(node, places.get(node))),
      edges: drawn.map((edge) => this.edgeStyle(edge, small)),
    });
    this.nodes = new Set([...nodes].sort(byPriority));
    if (!small || !nodes.length) this.settle();
  }

  nodeStyle(node, { x, y }) {
    const border = COLOURS[node.type];
    const color = { border, background: node.retired ? this.colours.page : border };
    return { id: node.id, x, y, size: radiusOf(node), color };
  }

  edgeStyle({ source, target, type }, withArrow) {
    const directed = type !== "related_to" && type !== "conflicts_with";
    return {
      from: source,
      to: target,
      width: EDGE_COLOURS[type] ? 2 : 1,
      color: EDGE_COLOURS[type] ?? this.colours.edge,
      ...(withArrow && directed && { arrows: { to: { enabled: true, scaleFactor: 0.55 } } }),
    };
  }

  settle() {
    this.fit();
    this.container.setAttribute("aria-busy", "false");
  }

  fit() {
    this.network.fit({ maxZoomLevel: 1.5 });
    this.network.moveTo({ scale: this.network.getScale() * 0.92 });
  }

  select(node, { reveal }) {
    this.selected = node;
    const scale = this.network.getScale();
    if (reveal && this.nodes.has(node) && (scale < 0.3 || !inside(this.mark(node), this.size))) {
      this.network.focus(node.id, { scale: Math.max(0.9, scale) });
    }
    this.network.redraw();
  }

  get size() {
    return { width: this.container.clientWidth, height: this.container.clientHeight };
  }

  mark(node) {
    const { x, y } = this.network.canvasToDOM(this.network.getPosition(node.id));
    return { node, x, y, radius: radiusOf(node) * this.network.getScale() };
  }

  drawOverlay(context) {
    const look = { size: this.size, colours: this.colours };
    const emphasised = [this.hovered, this.selected].filter((node) => this.nodes.has(node));
    let labelled = this.nodes;
    context.save();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    if (this.nodes.has(this.selected)) {
      const links = this.selected.links.filter((link) => this.nodes.has(link.other));
      const around = links.map((link) => ({ ...this.mark(link.other), link }));
      drawSpotlight(context, this.mark(this.selected), around, look);
      labelled = links.map((link) => link.other).sort(byPriority);
    }
    const marks = [...new Set([...emphasised, ...labelled])].map((node) => this.mark(node));
    const inSight = marks.filter((mark) => inside(mark, look.size));
    if (inSight.length) drawLabels(context, inSight, emphasised, look);
    context.restore();
  }
}

function inside({ x, y }, { width, height }) {
  return x > 0 && y > 0 && x < width && y < height;
}
