// Activity over time, as bars. All charts share the memory's whole span, so they can be compared.

const MOST_BARS = 62;
const UNITS = [
  ["day", () => {}],
  ["week", (date) => date.setDate(date.getDate() - ((date.getDay() + 6) % 7))],
  ["month", (date) => date.setDate(1)],
  ["year", (date) => date.setMonth(0, 1)],
];

const allDays = [...new Set(items.flatMap((item) => [...item.days.keys()]))].sort();

/** The span cut into the smallest unit that fits, and the period that each day falls in. */
const calendar = (() => {
  for (const [unit, toStart] of UNITS) {
    const [periods, periodOf] = [[], new Map()];
    const tooMany = () => periods.length > MOST_BARS && unit !== "year";
    const last = dateOf(allDays.at(-1));
    for (let date = dateOf(allDays[0]); date <= last; date.setDate(date.getDate() + 1)) {
      const [day, start] = [dayOf(date), new Date(date)];
      toStart(start);
      if (periods.at(-1)?.from !== dayOf(start)) periods.push({ from: dayOf(start) });
      if (tooMany()) break;
      periods.at(-1).to = day;
      periodOf.set(day, periods.at(-1));
    }
    if (!tooMany()) return { unit, periods, periodOf };
  }
})();

function rangeName({ from, to }) {
  if (from && to) return dayFormat.formatRange(dateOf(from), dateOf(to));
  return from ? `Since ${dayName(from)}` : to && `Until ${dayName(to)}`;
}

/** `wrap` makes the element for a period, from the period, its items and its stacked parts. */
function bars(name, among, wrap) {
  const periodsOf = (item) => new Set([...item.days.keys()].map((d) => calendar.periodOf.get(d)));
  const groups = grouped(among, periodsOf);
  const tallest = Math.max(...[...groups.values()].map((group) => group.length));
  const bar = (period) => {
    const group = groups.get(period);
    if (!group) return element("span");
    const colour = ({ type }) => [type === "change" || type === "decision" ? type : "other"];
    const parts = [...grouped(group, colour)].map(([type, members]) => {
      const part = element(`i.${type}`);
      part.style.height = `${(100 * members.length) / tallest}%`;
      return part;
    });
    return wrap(period, group, parts);
  };
  return element(name, calendar.periods.map(bar));
}

const sparkline = (among) =>
  bars("span.bars.small", among, (period, group, parts) => element("span", parts));

/** Each bar leads to its period. The chart is one stop for Tab, and arrow keys move within it. */
function activity(among) {
  const chart = bars("div.bars", among, (period, group, parts) => {
    const outside = period.to < place.from || period.from > place.to;
    const to = { ...place, ...period, view: "history", id: "", shown: "" };
    const title = dotted(rangeName(period), tally(group) || counted(group.length, "item"));
    const made = link(outside ? "a.outside" : "a", to, parts);
    return withProperties(made, { title, ariaLabel: title, tabIndex: -1 });
  });
  chart.querySelector("a")?.removeAttribute("tabindex");
  const key = (type, text) => element(`span.key.${type}`, text);
  return element(
    "figure.activity",
    chart,
    element(
      "figcaption.muted",
      element("span", dayName(allDays[0])),
      element(
        "span.keys",
        key("change", "changes"),
        key("decision", "decisions"),
        key("other", "other"),
      ),
      element("span", dayName(allDays.at(-1))),
    ),
  );
}
