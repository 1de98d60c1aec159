// The exported memory as one list of items, changes and nodes alike, and how to pick from it.

const memory = JSON.parse(document.getElementById("data").textContent);
const areaOf = new Map(Object.entries(memory.areas));
const kinds = new Map(Object.entries({ change: "Changes", ...memory.types }));
const assistants = new Map(Object.entries(memory.assistants));

/** The kinds that tell what happened. The others are listed when searched for or chosen. */
const WORK = ["change", "decision", "goal", "task", "error"];

const items = [...memory.changes, ...memory.nodes];
// A file that only a decision or a change names has no node, but is found like any other.
const named = grouped(items, (item) => item.files);
for (const [path, about] of named) {
  if (about.some((item) => item.type === "file")) continue;
  const [{ at }] = about;
  items.push({ id: path, type: "file", label: path, files: [path], at, evidence: [] });
}
const itemsById = new Map(items.map((item) => [item.id, item]));

const padded = (number, width = 2) => String(number).padStart(width, "0");
/** A day is named as in 2026-05-13, in local time. */
const dayOf = (date) =>
  `${padded(date.getFullYear(), 4)}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
const dateOf = (day) => new Date(`${day}T12:00`);

for (const change of memory.changes) {
  Object.assign(change, { type: "change", label: change.title, evidence: [] });
}
for (const item of items) {
  // A file's own evidence is only its first and latest mentions.
  const about = (item.type === "file" && named.get(item.label)) || [];
  const changes = about.filter((other) => other.type === "change");
  const times = [item, ...item.evidence, ...changes]
    .flatMap((each) => [each.at, each.until, each.updatedAt])
    .filter(Boolean);
  const dates = times.sort().map((time) => new Date(time));
  // Each day on which it came up, oldest first, with the first time that day.
  item.days = new Map();
  for (const date of dates) if (!item.days.has(dayOf(date))) item.days.set(dayOf(date), date);
  item.first = dates[0];
  item.last = dates.at(-1);
  item.retired = memory.retired.includes(item.status);
  item.sources = item.assistant ? [item.assistant] : item.evidence.map((each) => each.assistant);
  item.areas = new Set(item.files.map((path) => areaOf.get(path)));
  item.links = [];
}

function join(sourceId, type, targetId) {
  const [source, target] = [itemsById.get(sourceId), itemsById.get(targetId)];
  if (!source || !target) return;
  source.links.push({ type, other: target, outgoing: true });
  target.links.push({ type, other: source, outgoing: false });
}
for (const edge of memory.edges) join(edge.source, edge.type, edge.target);
for (const change of memory.changes) {
  for (const id of change.decisions) join(change.id, "carries_out", id);
}

const newestFirst = (a, b) => b.last - a.last;
const ofKind = (type, among = items) => among.filter((item) => item.type === type);
const linked = (item, type, outgoing) =>
  item.links.filter((link) => link.type === type && link.outgoing === outgoing).map((l) => l.other);

/** What it replaced and what replaced it, however indirectly, oldest first. No siblings. */
function chainOf(item) {
  const follow = (outgoing) => {
    const found = new Set([item]);
    for (const one of found) linked(one, "supersedes", outgoing).forEach((to) => found.add(to));
    return [...found];
  };
  const chain = new Set([...follow(true).reverse(), ...follow(false)]);
  return chain.size > 1 ? [...chain].sort((a, b) => a.first - b.first) : [];
}

const folded = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ");

/** The words and the quoted phrases of a query. A quotation may be left open. */
function termsOf(query) {
  const parts = folded(query).split(/["“”]/);
  const terms = parts.flatMap((part, index) => (index % 2 ? [part.trim()] : part.split(" ")));
  return terms.filter(Boolean);
}

function holds(item, terms) {
  item.searchable ??= [item.label, item.rationale, item.request, item.reason, item.id]
    .concat(item.files, item.rejected)
    .concat(item.evidence.map((each) => each.quote))
    .concat((item.commits ?? []).map(({ hash, subject }) => `${hash} ${subject}`))
    .map((text) => folded(text ?? ""))
    .join("\n");
  return terms.every((term) => item.searchable.includes(term));
}

/** A file by its whole path, then by its name, then matches in a label, then the rest. */
function ranked(found, terms) {
  const whole = terms.join(" ").replaceAll("\\", "/");
  const rank = (item) => {
    const label = folded(item.label);
    if (item.type === "file" && `/${label}`.endsWith(`/${whole}`)) return label === whole ? 0 : 1;
    const inLabel = terms.every((term) => label.includes(term));
    return (inLabel ? 2 : 4) + !WORK.includes(item.type);
  };
  const ranks = new Map(found.map((item) => [item, rank(item)]));
  return found.sort((a, b) => ranks.get(a) - ranks.get(b) || newestFirst(a, b));
}

const STATES = new Map([
  ["current", (item) => !item.retired && item.code !== "gone" && item.code !== "elsewhere"],
  ["confirmed", (item) => item.grade === "confirmed"],
  ["inferred", (item) => item.grade === "inferred"],
  ["gone", (item) => item.code === "gone"],
  ["elsewhere", (item) => item.code === "elsewhere"],
  ["past", (item) => item.retired],
]);

/** The items that meet an address's conditions, but for its kind and its dates. */
function matching({ area, file, assistant, only, q = "" }) {
  const [terms, inState] = [termsOf(q), STATES.get(only)];
  return items.filter(
    (item) =>
      (!area || item.areas.has(area)) &&
      (!file || item.files.includes(file)) &&
      (!assistant || item.sources.includes(assistant)) &&
      (!inState || inState(item)) &&
      (!terms.length || holds(item, terms)),
  );
}

const daysWithin = (item, { from = "", to = "9999" }) =>
  [...item.days].filter(([day]) => from <= day && day <= to);

/** The values under each key, where `keysOf` gives a value any number of keys. */
function grouped(values, keysOf) {
  const groups = new Map();
  for (const value of values) {
    for (const key of keysOf(value)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(value);
    }
  }
  return groups;
}
