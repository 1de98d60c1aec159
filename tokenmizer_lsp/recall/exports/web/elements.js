// The pieces that every view is built from. Remembered text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;

const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayName = (day) => dayFormat.format(dateOf(day));
const moment = (date) => `${dayFormat.format(date)}, ${timeFormat.format(date)}`;
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const present = (children) => children.flat(Infinity).filter(Boolean);

/** `name` is a tag and its classes, as in `p.muted`. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const child of present(children)) made.append(child);
  return made;
}

const withProperties = Object.assign;
const button = (name, onclick, text) => withProperties(element(name, text), { onclick });

/** The address: what is listed, the filters on it, and the `id` of the item that is open. */
function currentPlace() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const end of ["from", "to"]) {
    if (place[end] && dayOf(dateOf(place[end])) !== place[end]) delete place[end];
  }
  return place;
}

const addressOf = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, v]) => v))}`;
let place = currentPlace();

const link = (name, to, ...children) =>
  withProperties(element(name, children), { href: addressOf(to) });

/** A file leads to its history. Anything else opens beside the list. */
function itemLink(name, item, ...children) {
  if (item.type === "file") return link(name, { file: item.label }, children);
  const made = link(name, { ...place, id: item.id }, children);
  made.dataset.id = item.id;
  return made;
}

function badges(item) {
  const status = item.status !== "active" && item.status?.replaceAll("_", " ");
  const code = item.code !== "present" && item.code;
  return [item.pinned && "pinned", item.grade, status, code]
    .filter(Boolean)
    .map((word) => [" ", element(`span.badge.${word.replace(" ", "-")}`, word)]);
}

const kindName = (item) => (item.rule ? "rule" : item.type);

function row(
  item,
  when = dayFormat.format(item.type === "file" ? item.last : item.first),
  brief = false,
) {
  const forFile = new Map(item.fileReasons).get(place.file);
  const said = forFile ?? item.reason ?? (item.request !== item.label && item.request);
  const why = said ? element("q", said) : item.rationale;
  const files = item.files.length > 1 ? counted(item.files.length, "file") : item.files[0];
  const more =
    item.type === "change" &&
    dotted(files !== place.file && files, item.commits[0]?.hash.slice(0, 7));
  const note = dotted(kindName(item), when, assistants.get(item.sources[0]), more);
  return itemLink(
    `a.row.${item.type}${item.retired ? ".retired" : ""}`,
    item,
    element("span.label", item.label),
    badges(item),
    !brief && why && element("span.why", why),
    when && element("span.muted", note),
  );
}

const briefRow = (item) => row(item, undefined, true);

/** A heading and its first entries, with a button for the others. */
function section(heading, values, render, most = 8) {
  if (!values.length) return null;
  const shown = values.length > most + 1 ? most : values.length;
  const showAll = ({ currentTarget }) => {
    const others = values.slice(shown).map((value) => render(value));
    currentTarget.replaceWith(...others);
    (others[0].querySelector("a, button") ?? others[0]).focus();
  };
  return element(
    "section",
    element("h3", heading),
    values.slice(0, shown).map((value) => render(value)),
    values.length > shown && button("button.more", showAll, `Show all ${values.length}`),
  );
}

/** A long path wraps after a slash. */
const pathText = (path) => path.split(/(?<=\/)/).map((part) => [part, element("wbr")]);

/** In an editor the name opens the file. */
function fileLine(path, note) {
  const name = editor
    ? [
        button("button.link", () => editor.postMessage({ file: path }), pathText(path)),
        link("a.muted", { file: path }, "history"),
      ]
    : link("a", { file: path }, pathText(path));
  return element("div.file-line", name, note && element("span.muted", note));
}

function tally(among) {
  const counts = ["change", "decision"].map((type) => [ofKind(type, among).length, type]);
  return dotted(...counts.map(([count, type]) => count && counted(count, type)));
}
