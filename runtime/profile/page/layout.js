// Places a graph in columns. An edge has a node in each column that it crosses, the first of which is its label, so
// neither edges nor labels run over boxes.

const COLUMN_GAP = 28;
const ROW_GAP = 10;
const SWEEPS = 9;

// `nodes` come after their inputs. Each goes as far right as its readers allow, which keeps edges short.
function assignColumns(nodes, edges) {
  for (const node of nodes) Object.assign(node, { column: 0, readers: [] });
  for (const edge of edges) {
    edge.to.column = Math.max(edge.to.column, edge.from.column + 2);
    edge.from.readers.push(edge.to);
  }
  for (const node of nodes.toReversed()) {
    if (node.readers.length) node.column = Math.min(...node.readers.map((to) => to.column)) - 2;
  }
}

function routeEdges(nodes, edges) {
  for (const node of nodes) Object.assign(node, { before: [], after: [] });
  for (const edge of edges) {
    edge.route = [edge.from];
    for (let column = edge.from.column + 1; column < edge.to.column; ++column) {
      const node = edge.route.length === 1 ? edge.label : { width: 0, height: 0 };
      edge.route.push(Object.assign(node, { column, before: [], after: [] }));
    }
    edge.route.push(edge.to);
    edge.route.slice(1).forEach((node, index) => {
      node.before.push(edge.route[index]);
      edge.route[index].after.push(node);
    });
  }
}

// Depth first from the outputs, so that the inputs of one stage are neighbours.
function orderColumns(nodes) {
  const columns = [];
  const seen = new Set();
  for (const pending = nodes.filter((node) => !node.after.length).reverse(); pending.length; ) {
    const node = pending.pop();
    if (seen.has(node)) continue;
    seen.add(node);
    (columns[node.column] ??= []).push(node);
    pending.push(...node.before.toReversed());
  }
  return columns;
}

// Moves each node as near to its neighbours on one side as the order allows: nodes that would overlap move as a block.
function align(column, side) {
  const blocks = [];
  for (const node of column) {
    const middle = sum(node[side], (other) => other.y + other.height / 2) / node[side].length;
    let block = { nodes: [node], top: node[side].length ? middle - node.height / 2 : node.y, height: node.height + ROW_GAP };
    while (blocks.length && blocks.at(-1).top + blocks.at(-1).height > block.top) {
      const above = blocks.pop();
      const nodes = above.nodes.concat(block.nodes);
      const top = (above.top * above.nodes.length + (block.top - above.height) * block.nodes.length) / nodes.length;
      block = { nodes, top, height: above.height + block.height };
    }
    blocks.push(block);
  }
  for (let { nodes, top } of blocks) {
    for (const node of nodes) {
      node.y = top;
      top += node.height + ROW_GAP;
    }
  }
}

// Takes each node's width and height. Sets its x and y, and the left and right of its column.
function layOut(nodes, edges) {
  assignColumns(nodes, edges);
  routeEdges(nodes, edges);
  const columns = orderColumns(nodes);
  const all = columns.flat();
  let left = 0;
  for (const column of columns) {
    const width = largest(column, (node) => node.width);
    for (const node of column) Object.assign(node, { left, right: left + width, x: left + (width - node.width) / 2, y: 0 });
    left += width + COLUMN_GAP;
  }
  for (let sweep = 0; sweep < SWEEPS; ++sweep) {
    for (const column of sweep % 2 ? columns.toReversed() : columns) align(column, sweep % 2 ? "after" : "before");
  }
  const top = all.reduce((least, node) => Math.min(least, node.y), Infinity);
  for (const node of all) node.y -= top;
  return { width: Math.max(1, left - COLUMN_GAP), height: largest(all, (node) => node.y + node.height) };
}
