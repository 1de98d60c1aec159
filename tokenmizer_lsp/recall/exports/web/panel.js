// The panel for one item: its story, its evidence, its chain and its neighbours.

// How a link reads from its source and from its target, the most telling first.
const RELATIONS = {
  supersedes: ["Replaces", "Replaced by"],
  conflicts_with: ["Conflicts with", "Conflicts with"],
  carries_out: ["Decided", "Carried out by"],
  fixes: ["Fixes", "Fixed by"],
  implements: ["Implements", "Implemented by"],
  blocks: ["Blocks", "Blocked by"],
  depends_on: ["Depends on", "Needed by"],
  related_to: ["Related", "Related"],
  part_of: ["Part of", "Includes"],
};
const MOST_DRAWN = 8;
const CODE_STATES = { gone: "No longer in the code", elsewhere: "Not in this checkout" };

function neighboursOf(item) {
  const found = new Map();
  for (const [type, names] of Object.entries(RELATIONS)) {
    for (const [side, relation] of names.entries()) {
      for (const other of linked(item, type, side === 0).sort(newestFirst)) {
        if (other.type !== "project" && !found.has(other)) found.set(other, relation);
      }
    }
  }
  return [...found].map(([other, relation]) => ({ other, relation }));
}

function linkSections(neighbours) {
  return [...grouped(neighbours, ({ relation }) => [relation])].map(([relation, members]) =>
    section(relation, members, ({ other }) => briefRow(other)),
  );
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Boxes in two columns, above and below the item. The lines are drawn in units of one row. */
function neighbourGraph(item, neighbours) {
  if (!neighbours.length) return null;
  const drawn = neighbours.slice(0, MOST_DRAWN);
  const rowsAbove = Math.ceil(drawn.length / 4);
  const rows = Math.ceil(drawn.length / 2) + 1;
  const lines = shape("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none" });
  const boxes = drawn.map(({ other, relation }, index) => {
    const pair = Math.floor(index / 2);
    const line = pair % 2 ? rowsAbove + 1 + (pair - 1) / 2 : rowsAbove - 1 - pair / 2;
    const [x, y] = [index % 2 ? 57 : 43, line + 0.5];
    const bend = y + (line < rowsAbove ? 0.3 : -0.3);
    lines.append(shape("path", { d: `M50 ${rowsAbove + 0.5} V${bend} Q50 ${y} ${x} ${y}` }));
    const isFile = other.type === "file";
    const box = itemLink(
      `a.box.${other.type}`,
      other,
      element("span.muted", relation === "Related" ? capital(kindName(other)) : relation),
      element("span.label", isFile ? other.label.split("/").at(-1) : other.label),
    );
    box.style.gridArea = `${line + 1} / ${(index % 2) + 1}`;
    return withProperties(box, { title: other.label });
  });
  const centre = element(`div.box.centre.${item.type}`, element("span.label", item.label));
  centre.style.gridArea = `${rowsAbove + 1} / 1 / auto / 3`;
  const share = drawn.length < neighbours.length ? `: ${drawn.length} of ${neighbours.length}` : "";
  return [element("h3", `Neighbours${share}`), element("div.graph", lines, centre, boxes)];
}

const turnButton = (event) =>
  editor && button("button.link", () => editor.postMessage({ turn: event }), "Open the turn");

const sourceLine = ({ assistant, speaker, at, branch, session }) =>
  dotted(
    `${speaker === "user" ? "The user, in " : ""}${assistants.get(assistant)}`,
    moment(new Date(at)),
    branch,
    session && `session\u00a0${session.slice(0, 8)}`,
  );

const quotation = (evidence) =>
  element(
    "figure.quotation",
    evidence.quote && element("q", evidence.quote),
    element("figcaption.muted", sourceLine(evidence)),
    turnButton(evidence.event),
  );

function details(item) {
  const close = link("a.close", { ...place, id: "" }, "Close");
  if (!item) return [close, heading("This is not in the page."), "It may have been forgotten."];
  const field = (name, text) => text && element("p", element("b", `${name}: `), text);
  const commit = ({ hash, subject }) =>
    element("p", element("code", hash.slice(0, 7)), " ", subject);
  const fate = CODE_STATES[item.code];
  const [chain, neighbours] = [chainOf(item), neighboursOf(item)];
  const elsewhereInPanel = ({ other, relation }) =>
    chain.includes(other) || (relation === "Related" && item.files.includes(other.label));
  return [
    close,
    element(`p.key.${item.type}`, kindName(item), badges(item)),
    heading(item.label),
    fate && element("p.fate", fate, item.codeNote && `: ${item.codeNote}`),
    item.type === "change" && element("p.muted", sourceLine(item), " ", turnButton(item.event)),
    field("Asked", item.request && element("q", item.request)),
    field("Why", item.reason ? element("q", item.reason) : item.rationale),
    field("Instead of", item.rejected?.join(", ")),
    section("Commits", item.commits ?? [], commit),
    section("How it changed", chain, briefRow, Infinity),
    section("Evidence", item.evidence, quotation, 3),
    item.type !== "change" && neighbourGraph(item, neighbours),
    linkSections(neighbours.filter((each) => !elsewhereInPanel(each))),
    section("Files", item.files, fileLine),
    element("p.muted", `id ${item.id}`),
  ];
}
