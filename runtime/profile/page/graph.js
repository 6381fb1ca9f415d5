// The job's graph: a box for each pipeline, flowing from left to right.

// In a graph of more pipelines than this, all but the few hottest are folded to one line until they are clicked.
const MOST_OPEN_PIPELINES = 12;
const HOTTEST_PIPELINES = 5;
// Likewise, a box of more operators than this first shows only its ends and those with this share of the time.
const MOST_SHOWN_OPERATORS = 8;
const LEAST_OPERATOR_SHARE = 0.01;
// A graph is shrunk no further than this to fit the page; past that it scrolls.
const LEAST_SCALE = 0.72;
const ARROW_LENGTH = 8;

function operatorFacts(report, op) {
  if (!report.runs) return "";
  const facts = [counted(op.rows, "row")];
  if (op.kind === "scan") facts.push(`${bytesText(op.files.bytes_read)} in ${counted(op.files.files_read, "file")}`);
  if (op.kind === "output" && op.inputs[0].bytes) facts.push(bytesText(op.inputs[0].bytes));
  return facts.join(" · ");
}

function operatorRow(report, op, depth) {
  const share = ratio(op.cpu_seconds, report.sampled_seconds);
  const isMinor = share < LEAST_OPERATOR_SHARE && ["compute", "filter"].includes(op.kind);
  return html(isMinor ? "div.operator.minor" : "div.operator", { title: op.label, style: `background:${heat(share)};padding-left:${8 + 8 * depth}px` },
    html("div.label", {}, op.label.split("; the build side")[0] || op.kind),
    html("div.facts", {}, lineLink(op, placeText(report, op)), html("span", {}, operatorFacts(report, op)),
      html("b", {}, share > 0 && percentText(share))));
}

// Each operator is followed by those that it feeds. Where several read one, they are indented.
function operatorRows(report, operators) {
  const readers = new Map(operators.map((op) => [op.id, []]));
  for (const op of operators.slice(1)) readers.get(op.inputs[0].from)?.push(op);
  const rows = [];
  for (const pending = [[operators[0], 0]]; pending.length; ) {
    const [op, depth] = pending.pop();
    if (op.label || op.cpu_seconds > 0) rows.push(operatorRow(report, op, Math.min(depth, 4)));
    const next = readers.get(op.id);
    for (const reader of next.toReversed()) pending.push([reader, depth + (next.length > 1)]);
  }
  return rows;
}

function pipelineBox(report, pipeline, operators, isFolded, redraw) {
  const share = ratio(pipeline.cpu_seconds, report.sampled_seconds);
  const rows = operatorRows(report, operators);
  const minor = rows.filter((row) => row.classList.contains("minor")).length;
  const isAbridged = rows.length > MOST_SHOWN_OPERATORS && minor > 1;
  const toggle = (name) => () => {
    box.classList.toggle(name);
    redraw();
  };
  const box = html(isFolded ? "div.pipeline.folded" : "div.pipeline", { id: `pipeline-${pipeline.id}` },
    html("button", { click: toggle("folded"), title: operators.map((op) => op.label).filter(Boolean).join("\n"),
                     style: share > 0 ? `background:${heat(share)}` : "" },
      html("span.number", {}, pipeline.id),
      html("b", {}, operators[0].kind, operators.some((op) => op.kind === "output") && ", write"),
      html("span.where", {}, placeText(report, operators[0])),
      html("span.time", {}, share > 0 && secondsText(pipeline.cpu_seconds)), html("b", {}, share > 0 && percentText(share))),
    rows,
    isAbridged && html("button.more", { click: toggle("abridged") }, `Show or hide ${minor} minor operators`));
  box.classList.toggle("abridged", isAbridged);
  return box;
}

function edgeLabel(report, op, input) {
  const side = op.kind === "join" && (input === op.inputs[0] ? "left" : "right");
  if (!report.runs) return html("div.flow", {}, side);
  return html("div.flow", { title: side ? `The join's ${side} side` : "" },
    html("div", {}, counted(report.operators[input.from - 1].rows, "row")), input.bytes > 0 && bytesText(input.bytes));
}

function edgePath(edge) {
  const y = (node) => node.y + node.height / 2;
  const steps = edge.route.slice(1).map((node, index) => {
    const last = edge.route[index];
    const middle = (last.right + node.left - ARROW_LENGTH) / 2;
    return `H ${last.right} C ${middle} ${y(last)} ${middle} ${y(node)} ${node.left - ARROW_LENGTH} ${y(node)}`;
  });
  return `M ${edge.from.x + edge.from.width} ${y(edge.from)} ${steps.join(" ")} H ${edge.to.x - ARROW_LENGTH + 1}`;
}

function graphSection(report) {
  const lines = svg("svg");
  const canvas = html("div.canvas", {}, lines);
  const frame = html("div.graph", {}, canvas);
  const hint = html("b", {}, " Scroll sideways for the rest.");
  const members = report.pipelines.map(() => []);
  for (const op of report.operators) members[op.pipeline - 1].push(op);
  const hottest = hottestPipelines(report, HOTTEST_PIPELINES);
  const nodes = report.pipelines.map((pipeline, index) => {
    const isFolded = members.length > MOST_OPEN_PIPELINES && !hottest.includes(pipeline.id);
    return { element: pipelineBox(report, pipeline, members[index], isFolded, draw) };
  });
  const edges = members.flatMap(([head]) =>
    head.inputs.map((input) => {
      const from = report.operators[input.from - 1];
      const label = { element: edgeLabel(report, head, input) };
      return { from: nodes[from.pipeline - 1], to: nodes[head.pipeline - 1], label, rows: from.rows };
    }));
  const shown = nodes.concat(edges.map((edge) => edge.label));
  for (const node of shown) canvas.append(node.element);

  function draw() {
    canvas.style.zoom = 1;
    for (const node of shown) Object.assign(node, { width: node.element.offsetWidth, height: node.element.offsetHeight });
    const size = layOut(nodes, edges);
    for (const node of shown) Object.assign(node.element.style, { left: `${node.x}px`, top: `${node.y}px` });
    const mostRows = largest(edges, (edge) => edge.rows);
    lines.replaceChildren(
      svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: ARROW_LENGTH, markerHeight: ARROW_LENGTH,
                      markerUnits: "userSpaceOnUse" }, svg("path", { d: "M 0 0 L 8 4 L 0 8 Z" })));
    for (const edge of edges) {
      const width = 1.2 + 2.3 * Math.sqrt(ratio(edge.rows, mostRows));
      lines.append(svg("path", { class: "edge", d: edgePath(edge), "stroke-width": width, "marker-end": "url(#arrow)" }));
    }
    const zoom = Math.max(LEAST_SCALE, Math.min(1, (frame.clientWidth - 34) / size.width));
    Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px`, zoom });
    hint.hidden = frame.scrollWidth <= frame.clientWidth + 1;
  }

  function drawFirst() {
    draw();
    if (hottest.length) frame.scrollLeft = nodes[hottest[0] - 1].x * canvas.style.zoom - frame.clientWidth / 2;
    addEventListener("resize", draw);
  }

  const note = `${counted(nodes.length, "pipeline")}. Each box is one loop; click its title to open or fold it.`;
  return { element: section("Job graph", [note, hint], frame), draw: drawFirst };
}
