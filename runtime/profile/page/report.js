// The page from top to bottom: totals, the largest costs, the graph, the sources, the timeline, keys and files.

const PALETTE = ["#d6452c", "#e89a1c", "#2f7fc1", "#3d9a62", "#8a5cc2", "#1aa3a8", "#c2528f"];
const OTHER_COLOUR = "#aab2bd";
const MOST_PANELS = 6;

function totals(report) {
  const files = (member) => sum(report.operators, (op) => op.files[member]);
  const tile = (value, name) => html("div", {}, html("b", {}, value), name);
  return html("div.totals", {},
    tile(secondsText(report.wall_seconds), "elapsed"),
    tile(secondsText(report.cpu_seconds), `CPU, on ${counted(report.workers.length, "worker")}`),
    tile(bytesText(files("bytes_read")), `in ${counted(files("files_read"), "file")}, ${countText(files("files_pruned"))} pruned`),
    tile(bytesText(report.peak_memory_bytes), `peak memory, of ${bytesText(report.memory_budget_bytes)}`),
    tile(bytesText(report.spilled_bytes), "spilled to disk"),
    tile(countText(report.dropped_rows), `rows dropped, ${counted(report.nulled_cells, "cell")} nulled`));
}

function costsSection(report) {
  const cost = (entry) => {
    const share = ratio(entry.cpu_seconds, report.sampled_seconds);
    const text = linesOf(report.sources[entry.source])[entry.line - 1];
    return html("li", {}, html("b", { style: `background:${heat(share)}` }, percentText(share)),
      html("div", {}, html("p", {}, entry.text), text && lineLink(entry, html("code", {}, text.trim()))));
  };
  const note = report.samples < 100 ? `Only ${counted(report.samples, "sample")}: give the job more data for shares to trust.` : "";
  return section("Largest costs", note, html("ol.costs", {}, report.costs.map(cost)));
}

function timelineSection(report) {
  const heads = new Map(report.operators.toReversed().map((op) => [op.pipeline, op]));
  const name = (id) => (heads.has(id) ? `${id} ${heads.get(id).kind}, ${placeText(report, heads.get(id))}` : "start and commit");
  const hottest = hottestPipelines(report, PALETTE.length);
  const colour = (id) => PALETTE[hottest.indexOf(id)] ?? OTHER_COLOUR;
  const across = (seconds) => `${100 * ratio(seconds, report.wall_seconds)}%`;
  const bar = (span) => {
    const busy = Math.min(1, ratio(span.cpu_seconds, span.end - span.start));
    return html("a", {
      href: `#pipeline-${span.pipeline}`,
      title: `${name(span.pipeline)}: ${secondsText(span.start)} to ${secondsText(span.end)}, ${percentText(busy)} busy`,
      style: `left:${across(span.start)};width:${across(span.end - span.start)};height:${100 * busy}%;background:${colour(span.pipeline)}`,
    });
  };
  const key = (background, text) => html("span", {}, html("i", { style: `background:${background}` }), text);
  return section("Timeline", "A bar's height is how busy the worker was.",
    html("div.timeline", {},
      report.workers.map((lane) => [html("span", {}, lane.name), html("div.lane", {}, lane.spans.map(bar))]),
      html("span"), html("div.axis", {}, [0, 1, 2, 3, 4].map((step) => html("span", {}, secondsText(report.wall_seconds * step / 4)))),
      html("span"), html("div.legend", {}, hottest.map((id) => key(colour(id), name(id))), key(OTHER_COLOUR, "other"))));
}

function panelsSection(title, note, panels) {
  if (!panels.length) return null;
  const rest = panels.slice(MOST_PANELS);
  return section(title, note, html("div.panels", {}, panels.slice(0, MOST_PANELS)),
    rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more`), html("div.panels", {}, rest)));
}

function panel(report, op, subtitle, ...rows) {
  return html("div.panel", {}, html("h3", { title: op.label }, lineLink(op, placeText(report, op)), op.label),
    html("p", {}, subtitle), rows);
}

function keysSection(report) {
  const inputs = report.operators
    .flatMap((op) => op.inputs.map((input) => ({ op, input, keys: input.heaviest_keys })))
    .filter(({ keys }) => keys.length)
    .sort((left, right) => right.keys[0].rows - left.keys[0].rows);
  return panelsSection("Heaviest keys", "Estimated from a sample of the rows.", inputs.map(({ op, input, keys }) => {
    const rows = report.operators[input.from - 1].rows;
    const side = op.kind !== "join" ? "" : input === op.inputs[0] ? " on the left" : " on the right";
    return panel(report, op, counted(rows, "row") + side, keys.slice(0, 5).map((key) =>
      html("div.entry", {}, html("code", { title: key.key }, key.key), meter(ratio(key.rows, rows)),
        html("b", {}, percentText(ratio(key.rows, rows))))));
  }));
}

function filesSection(report) {
  const scans = report.operators.filter((op) => op.kind === "scan")
    .sort((left, right) => right.files.bytes_read - left.files.bytes_read);
  const entry = (file) => html(file.pruned ? "div.entry.pruned" : "div.entry", {},
    html("code.path", { title: file.path }, html("bdi", {}, file.path)), html("span", {}, file.pruned ? "pruned" : bytesText(file.bytes)));
  return panelsSection("Files", "", scans.map((op) => {
    const { files_read, files_pruned, bytes_read, bytes_pruned, parts, named } = op.files;
    const facts = [`${counted(files_read, "file")} read (${bytesText(bytes_read)})`];
    if (files_pruned) facts.push(`${countText(files_pruned)} pruned (${bytesText(bytes_pruned)})`);
    for (const part of parts) facts.push(`${counted(part.read, part.noun)} read, ${countText(part.pruned)} pruned`);
    const unnamed = files_read + files_pruned - named.length;
    return panel(report, op, facts.join("; "),
      html("div.files", {}, named.map(entry), unnamed > 0 && html("p", {}, `and ${countText(unnamed)} more`)));
  }));
}

function showReport(report) {
  const name = report.sources[0].name;
  const kind = report.runs === 0 ? "plan" : report.runs === 1 ? "profile" : `profile of ${report.runs} runs`;
  const longest = largest(report.pipelines.concat(report.costs), (entry) => entry.cpu_seconds);
  hottestShare = Math.max(0.2, ratio(longest, report.sampled_seconds));
  const graph = graphSection(report);
  const hasRun = report.runs > 0;
  document.title = `${name}: ${kind}`;
  document.body.append(html("main", {},
    html("h1", {}, name, html("small", {}, kind)),
    hasRun && [totals(report), costsSection(report)],
    graph.element,
    listingsSection(report),
    hasRun && [timelineSection(report), keysSection(report), filesSection(report)]));
  graph.draw();
  document.body.classList.add("drawn");
}
