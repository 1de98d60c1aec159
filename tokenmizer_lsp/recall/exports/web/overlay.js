// What is drawn over the graph, in screen pixels. Labels keep their size at any zoom, and the most
// important take their places first. A mark is a node on the screen: {node, x, y, radius}.

const LABEL_CHARS = 36;
const LABEL_HEIGHT = 15;
const MAX_LABELS = 60;
const MAX_LABELS_TRIED = 300;
// Among more nodes than this, labels have no room between them and would hide the graph's shape.
const CROWD = 400;
const MAX_LABELS_IN_CROWD = 10;

function shortLabel({ label, type }, maxChars) {
  const chars = [...(type === "file" ? label.split("/").slice(-2).join("/") : label)];
  if (chars.length <= maxChars) return chars.join("");
  return type === "file"
    ? "…" + chars.slice(1 - maxChars).join("")
    : chars
        .slice(0, maxChars - 1)
        .join("")
        .trimEnd() + "…";
}

/** Fades the graph, and draws one node and its links again on top. */
function drawSpotlight(context, centre, around, { size, colours }) {
  context.globalAlpha = 0.8;
  context.fillStyle = colours.page;
  context.fillRect(0, 0, size.width, size.height);
  context.globalAlpha = 1;
  for (const { x, y, link } of around) {
    context.beginPath();
    context.moveTo(centre.x, centre.y);
    context.lineTo(x, y);
    context.lineWidth = EDGE_COLOURS[link.type] ? 2.5 : 1.2;
    context.strokeStyle = EDGE_COLOURS[link.type] ?? colours.muted;
    context.stroke();
  }
  context.lineWidth = 2;
  for (const { node, x, y, radius } of [...around, centre]) {
    context.beginPath();
    context.arc(x, y, Math.max(4, radius), 0, 2 * Math.PI);
    context.fillStyle = node.retired ? colours.page : COLOURS[node.type];
    context.strokeStyle = node === centre.node ? colours.text : COLOURS[node.type];
    context.fill();
    context.stroke();
  }
}

/** Labels marks, in order, wherever there is room. An `emphasised` node always gets its label. */
function drawLabels(context, marks, emphasised, { size, colours }) {
  const crowded = marks.length > CROWD;
  const taken = (crowded ? [] : marks).map(({ x, y, radius }) => {
    return { left: x - radius, right: x + radius, top: y - radius, bottom: y + radius };
  });
  const inSight = (box) =>
    box.left > 2 && box.top > 2 && box.right < size.width - 2 && box.bottom < size.height - 2;
  const overlap = (a, b) =>
    a.left < b.right + 3 && b.left < a.right + 3 && a.top < b.bottom && b.top < a.bottom;
  let room = crowded ? MAX_LABELS_IN_CROWD : MAX_LABELS;
  Object.assign(context, { textBaseline: "middle", lineWidth: 4, lineJoin: "round" });
  context.strokeStyle = colours.page;
  for (const { node, x, y, radius } of marks.slice(0, MAX_LABELS_TRIED)) {
    const strong = emphasised.includes(node);
    const text = shortLabel(node, strong ? 2 * LABEL_CHARS : LABEL_CHARS);
    context.font = `${strong ? 600 : 400} 12px system-ui, sans-serif`;
    const { width } = context.measureText(text);
    const gap = radius + 4;
    const [above, level, below] = [y - gap - LABEL_HEIGHT, y - LABEL_HEIGHT / 2, y + gap];
    const boxes = [
      [x - width / 2, below],
      [x - width / 2, above],
      [x + gap, level],
      [x - gap - width, level],
      ...[below, above].flatMap((top) => [x - radius, x + radius - width].map((l) => [l, top])),
    ]
      .map(([left, top]) => ({ left, top, right: left + width, bottom: top + LABEL_HEIGHT }))
      .filter(inSight);
    const free = boxes.find((box) => !taken.some((other) => overlap(box, other)));
    const box = free ?? (strong && boxes[0]);
    if (!box) continue;
    context.fillStyle = node.retired && !strong ? colours.muted : colours.text;
    context.strokeText(text, box.left, box.top + LABEL_HEIGHT / 2);
    context.fillText(text, box.left, box.top + LABEL_HEIGHT / 2);
    taken.push(box);
    if (--room === 0) break;
  }
}
