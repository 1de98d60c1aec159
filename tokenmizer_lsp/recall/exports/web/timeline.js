// The nodes by the time they were first stated: bars of activity over a list, newest first.

const ACTIVITY_BARS = 60;

function showTimeline(nodes, onSelect) {
  const newestFirst = [...nodes].sort((a, b) => b.time - a.time);
  const listFrom = (time) => {
    let lastDay = "";
    const entry = (node) => {
      const [previous, day] = [lastDay, dayFormat.format(node.time)];
      lastDay = day;
      const state = node.status === "active" ? node.type : `${node.type}, ${spaced(node.status)}`;
      const made = row(node, onSelect, `${state} · ${sourceOf(node)}`);
      made.prepend(element("time", "muted", timeFormat.format(node.time)));
      return day === previous ? [made] : [element("h2", "", day), made];
    };
    const listed = newestFirst.filter((node) => node.time <= time);
    const newest = button("more", () => listFrom(Infinity), "Back to the newest");
    byId("timeline").replaceChildren(
      listed.length < nodes.length ? newest : "",
      paged(listed, entry),
    );
    byId("timeline").scrollTop = 0;
  };
  listFrom(Infinity);
  showActivity(newestFirst, listFrom);
}

function showActivity(newestFirst, onPick) {
  const ends = newestFirst.length ? [newestFirst.at(-1).time, newestFirst[0].time] : [];
  const [first, last] = ends;
  const periods = Array.from({ length: ACTIVITY_BARS }, () => []);
  for (const node of newestFirst) {
    periods[Math.floor(((node.time - first) / (last - first + 1)) * ACTIVITY_BARS)].push(node);
  }
  const tallest = Math.max(...periods.map((period) => period.length));
  const moment = (time) => `${dayFormat.format(time)}, ${timeFormat.format(time)}`;
  const bar = (period) => {
    if (!period.length) return element("div");
    const made = button("", () => onPick(period[0].time));
    made.title = `${period.length.toLocaleString()} up to ${moment(period[0].time)}`;
    for (const type of typeOrder) {
      const count = period.filter((node) => node.type === type).length;
      if (!count) continue;
      const part = made.appendChild(element("span"));
      part.style.height = `${(100 * count) / tallest}%`;
      part.style.background = COLOURS[type];
    }
    return made;
  };
  byId("activity").replaceChildren(...periods.map(bar));
  byId("activity-ends").replaceChildren(
    ...ends.map((time) => element("span", "muted", moment(time))),
  );
}
