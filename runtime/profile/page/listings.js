// The script and its code-behind, with the time of each line.

// In a listing longer than this, lines further than CONTEXT from any that took time are folded away.
const LONGEST_UNFOLDED = 60;
const CONTEXT = 3;
const LEAST_SHOWN_SHARE = 0.01;

const folds = [];

function unfoldLine(place) {
  folds.find((fold) => fold.source === place.source && fold.first <= place.line && place.line <= fold.last)?.open();
}

const linesOf = (source) => (source.split ??= source.text.replace(/\r?\n$/, "").split(/\r?\n/));

function listing(report, source, index) {
  const lines = linesOf(source);
  const times = new Map(source.lines.map((line) => [line.line, line.cpu_seconds]));
  const row = (number) => {
    const share = ratio(times.get(number) ?? 0, report.sampled_seconds);
    return html("div.line", { id: `line-${index}-${number}`, style: share > 0 ? `background:${heat(share)}` : "" },
      html("b", {}, share > 0 && percentText(share)), html("span.time", {}, share > 0 && secondsText(times.get(number))),
      html("span.number", {}, number), html("code", {}, lines[number - 1]));
  };
  const fold = (first, last) => {
    const open = () => {
      const rows = html("div");
      for (let number = first; number <= last && button.parentNode; ++number) rows.append(row(number));
      button.replaceWith(rows);
    };
    let seconds = 0;
    for (let number = first; number <= last; ++number) seconds += times.get(number) ?? 0;
    const share = seconds > 0 && `, ${percentText(ratio(seconds, report.sampled_seconds))} together`;
    const button = html("button.fold", { click: open }, `Show lines ${first} to ${last}`, share);
    folds.push({ source: index, first, last, open });
    return button;
  };

  const near = new Set();
  for (const [number, seconds] of times) {
    if (seconds < LEAST_SHOWN_SHARE * report.sampled_seconds) continue;
    for (let offset = -CONTEXT; offset <= CONTEXT; ++offset) near.add(number + offset);
  }
  const isShown = (number) => near.has(number) || ((lines.length <= LONGEST_UNFOLDED || !report.runs) && number <= 2000);
  const rows = [];
  for (let first = 1, last = 1; first <= lines.length; first = ++last) {
    while (!isShown(first) && last < lines.length && !isShown(last + 1)) ++last;
    rows.push(last > first ? fold(first, last) : row(first));
  }
  const functions = report.functions.filter((entry) => entry.source === index).slice(0, 8);
  return html("div.listing", {},
    html("h3", {}, source.name, functions.map((entry) =>
      lineLink(entry, `${entry.name} ${percentText(ratio(entry.cpu_seconds, report.sampled_seconds))}`))),
    rows);
}

function listingsSection(report) {
  const note = report.runs && "A line's time includes the library and the code-behind that it calls.";
  return section("Sources", note || "", report.sources.map((source, index) => listing(report, source, index)));
}
