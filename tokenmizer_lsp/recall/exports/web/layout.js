// A layout in near-linear time, since a force simulation of thousands of nodes takes minutes:
// closely linked nodes form round islands, and the islands are packed in rings, largest first.

const NODE_SPACING = 32;
const ISLAND_GAP = 40;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

function islandsOf(nodes) {
  const island = new Map(nodes.map((node) => [node, node]));
  for (let round = 0; round < 4; round++) {
    for (const node of nodes) {
      // A hub's vote counts for less, or it would gather the whole graph.
      const votes = new Map();
      let best = null;
      for (const { other } of node.links) {
        const choice = island.get(other);
        if (!choice) continue;
        votes.set(choice, (votes.get(choice) ?? 0) + other.links.length ** -0.25);
        if (!best || votes.get(choice) > votes.get(best)) best = choice;
      }
      island.set(node, best ?? `unlinked ${node.type}`);
    }
  }
  const members = new Map();
  for (const [node, key] of island) {
    if (!members.has(key)) members.set(key, []);
    members.get(key).push(node);
  }
  return [...members.values()].sort((a, b) => b.length - a.length);
}

function layOut(nodes) {
  const places = new Map();
  let [ring, angle, outerEdge] = [0, Infinity, 0];
  for (const members of islandsOf(nodes)) {
    const radius = NODE_SPACING * Math.sqrt(members.length) + ISLAND_GAP;
    const halfArc = () => (ring ? Math.asin(Math.min(1, radius / ring)) : Math.PI);
    if (angle + 2 * halfArc() > 2 * Math.PI) {
      ring = outerEdge && outerEdge + radius;
      [angle, outerEdge] = [0, ring + radius];
    }
    const [x, y] = [Math.cos(angle + halfArc()) * ring, Math.sin(angle + halfArc()) * ring];
    angle += 2 * halfArc();
    members.sort((a, b) => b.links.length - a.links.length);
    members.forEach((node, index) => {
      const distance = index && NODE_SPACING * Math.sqrt(index + 0.5);
      places.set(node, {
        island: members,
        x: x + distance * Math.cos(index * GOLDEN_ANGLE),
        y: y + distance * Math.sin(index * GOLDEN_ANGLE),
      });
    });
  }
  return places;
}
