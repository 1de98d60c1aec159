// The lists. Each view gives the main column, and what the panel holds while no item is open.

const PAGE_SIZE = 200;
const FILTERS = ["area", "file", "q", "from", "to", "kind", "only", "assistant"];

const heading = (text) => withProperties(element("h2", text), { tabIndex: -1 });
const isWork = (item) => WORK.includes(item.type);

function emptyView() {
  const code = (text) => element("code", text);
  const steps = element(
    "ol",
    element("li", "Work in this repository with an AI assistant. Its sessions are read from disk."),
    element("li", "If you already have, ", code("tokenmizer-lsp doctor"), " says what was found."),
    element("li", "Or record a decision: ", code('tokenmizer-lsp remember "X, because Y"')),
    element("li", "Then make this page again. It does not update itself."),
  );
  return [[heading("Nothing is remembered yet."), steps], []];
}

/** An area leaves out those of its folders that are areas of their own. */
function areaName(area) {
  const isSplit = [...areaOf.values()].some((other) => other.startsWith(`${area}/`));
  return [pathText(area), isSplit && element("span.muted", " (the rest)")];
}

function areaCard([area, members]) {
  const latest = ofKind("change", members).sort(newestFirst)[0] ?? members.sort(newestFirst)[0];
  return link(
    "a.area",
    { area },
    element("b", areaName(area)),
    element("span.muted", tally(members) || counted(members.length, "item")),
    sparkline(members),
    element("span.why", `${dayFormat.format(latest.last)}: ${latest.label}`),
  );
}

function overview() {
  const work = items.filter(isWork);
  const areas = [...grouped(work, (item) => item.areas)].sort((a, b) => b[1].length - a[1].length);
  const standing = work.filter(STATES.get("current")).sort(newestFirst);
  const [changes, decisions] = [ofKind("change", standing), ofKind("decision", standing)];
  const isKept = (decision) => decision.rule || decision.pinned;
  const latest = decisions.filter((each) => !isKept(each) && each.grade === "confirmed");
  const main = [
    heading("Overview"),
    element("p.muted", dotted(tally(work), `activity by ${calendar.unit}`)),
    activity(work),
    element("div.areas", section("Areas of work", areas, areaCard, 12)),
    section("Latest changes", changes.slice(0, 8), row),
    link("a.more", { view: "history" }, "The whole history"),
  ];
  const side = [
    section("Rules and pinned decisions", decisions.filter(isKept), briefRow, 4),
    section(
      "Open errors",
      standing.filter((item) => item.status === "open"),
      briefRow,
      4,
    ),
    section("Latest confirmed decisions", latest.slice(0, 8), briefRow),
    decisions.length && link("a.more", { kind: "decision" }, "All decisions"),
  ];
  return [main, side];
}

function filterBar(inRange, searching) {
  const control = (label, name, made) => {
    withProperties(made, { id: name, value: place[name] ?? "" });
    return withProperties(element("label", element("span.muted", label), made), { htmlFor: name });
  };
  const select = (label, name, options) => {
    const made = element(
      "select",
      options.map(([value, text]) => new Option(text, value)),
    );
    return control(label, name, withProperties(made, { ariaLabel: label }));
  };
  const date = (label, name) =>
    control(label, name, withProperties(element("input"), { type: "date", max: "9999-12-31" }));
  const counts = grouped(inRange, (item) => [item.type]);
  const kindOptions = [...kinds]
    .filter(([type]) => counts.has(type) || type === place.kind)
    .map(([type, name]) => [type, `${name} (${counts.get(type)?.length ?? 0})`]);
  const states = [...STATES.keys()].map((name) => [name, capital(name)]);
  return element(
    "div.filters",
    date("From", "from"),
    date("To", "to"),
    select("Kind", "kind", [
      ["", searching ? "Any" : "Work"],
      ...kindOptions,
      ["all", "Everything"],
    ]),
    select("State", "only", [["", "Any"], ...states]),
    assistants.size > 1 && select("Assistant", "assistant", [["", "Any"], ...assistants]),
    !searching &&
      select("Order", "order", [
        ["", "Newest"],
        ["oldest", "Oldest"],
      ]),
  );
}

/** An item is listed on every day that it came up. A decision goes under that day's change. */
function dayByDay(listed) {
  const entries = listed.flatMap((item) =>
    daysWithin(item, place).map(([day, date]) => ({ item, day, date, under: [] })),
  );
  const known = new Map(entries.map((entry) => [entry.day + entry.item.id, entry]));
  const direction = place.order === "oldest" ? 1 : -1;
  const own = entries.filter(({ item, day }) => {
    const changes = linked(item, "carries_out", false).map((change) => known.get(day + change.id));
    return !changes.find(Boolean)?.under.push(item);
  });
  return own.sort((a, b) => direction * (a.date - b.date));
}

function dayEntry({ item, day, date, under }, index, entries) {
  const since = day !== dayOf(item.first) && `since ${dayFormat.format(item.first)}`;
  return [
    day !== entries[index - 1]?.day && element("h3.day", dayName(day)),
    row(item, dotted(timeFormat.format(date), since)),
    under.length &&
      element(
        "div.under",
        under.map((decision) => row(decision, "", true)),
      ),
  ];
}

function whyEmpty(filtered) {
  if (place.from > place.to) return "The range ends before it starts.";
  return filtered ? "Nothing matches." : "No change or decision is on record here.";
}

function historyView() {
  const terms = termsOf(place.q ?? "");
  const isWanted = (item) =>
    place.kind ? [item.type, "all"].includes(place.kind) : terms.length || isWork(item);
  const found = matching(place);
  const inRange = found.filter((item) => daysWithin(item, place).length);
  const listed = inRange.filter(isWanted);
  const entries = terms.length ? ranked(listed, terms) : dayByDay(listed);
  const shown = Math.max(PAGE_SIZE, Number(place.shown) || 0);
  const left = entries.length - shown;

  const { file, area } = place;
  const subject = file ? pathText(file) : area && areaName(area);
  const title = terms.length ? `Search: ${place.q}` : subject || rangeName(place);
  const scope = { file, area, view: "history" };
  const filtered = FILTERS.some((name) => place[name] && !(name in scope));
  const summary = terms.length ? counted(listed.length, "result") : tally(listed);
  const fileNode = file && items.find((item) => item.type === "file" && item.label === file);
  const more = link("a.more", { ...place, id: "", shown: shown + 5 * PAGE_SIZE }, "Show more");
  const main = [
    heading([title || "History", fileNode && fileNode.status !== "edited" && badges(fileNode)]),
    element(
      "p.summary",
      withProperties(element("span.muted", summary), { role: "status" }),
      areaOf.has(file) && link("a", { area: areaOf.get(file) }, "Its area"),
      file && editor && button("button.link", () => editor.postMessage({ file }), "Open the file"),
      filtered && link("a", scope, "Clear the filters"),
    ),
    !terms.length && activity(found.filter(isWanted)),
    filterBar(inRange, terms.length > 0),
    element("div.list", entries.slice(0, shown).map(terms.length ? (item) => row(item) : dayEntry)),
    !entries.length && element("p", whyEmpty(filtered)),
    !entries.length && inRange.length && link("a", { ...place, kind: "all" }, "Show every kind"),
    left > 0 && element("p", more, element("span.muted", ` ${left.toLocaleString()} not shown`)),
  ];
  if (file) return [main, fileNode ? linkSections(neighboursOf(fileNode)) : []];
  const inArea = (item) => item.files.filter((path) => !area || areaOf.get(path) === area);
  const files = [...grouped(listed, inArea)].sort((a, b) => b[1].length - a[1].length);
  return [main, [section("Files", files, ([path, about]) => fileLine(path, tally(about)), 20)]];
}

function currentView() {
  if (!items.length) return emptyView();
  return place.view || FILTERS.some((name) => place[name]) ? historyView() : overview();
}
