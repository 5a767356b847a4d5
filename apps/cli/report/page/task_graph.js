// Nodes in columns, each to the right of all that it comes after.

const mostNodesDrawn = 500;
const nodeBox = { width: 184, height: 62, across: 232, down: 78 };

function placeNodes(nodes) {
  const columns = new Map();
  const columnOf = (index) => {
    if (!columns.has(index)) {
      columns.set(index, 0); // ends a cycle, which only a damaged trace has
      const earlier = nodes[index].after.map(columnOf);
      columns.set(index, earlier.reduce((most, column) => Math.max(most, column + 1), 0));
    }
    return columns.get(index);
  };
  const heights = [];
  return nodes.map((_, index) => {
    const column = columnOf(index);
    heights[column] = (heights[column] ?? 0) + 1;
    return { x: 2 + column * nodeBox.across, y: 18 + (heights[column] - 1) * nodeBox.down };
  });
}

/// An edge that skips a column runs in the gap above its source's row, not through other nodes.
function drawEdge(from, to) {
  const [x, y, endY] = [from.x + nodeBox.width, from.y + nodeBox.height / 2, to.y + nodeBox.height / 2];
  const gap = nodeBox.across - nodeBox.width;
  const bend = (x0, y0, y1) => `C${x0 + gap / 2},${y0} ${x0 + gap / 3},${y1} ${x0 + gap - 6},${y1}`;
  const detour = from.y - 8;
  const path = to.x - x <= gap ? bend(x, y, endY)
    : `${bend(x, y, detour)} H${to.x - gap} ${bend(to.x - gap, detour, endY)}`;
  return svg("path", { class: "edge", d: `M${x},${y} ${path} H${to.x} m-6,-4 l6,4 l-6,4` });
}

function drawNode(node, place, mostCompute, isLate, pen) {
  const room = nodeBox.width - 24;
  const where = node.device ? ` on ${node.device}` : "";
  const detail = `${duration(node.compute_ns)}, ${node.kind}${where}`;
  const group = svg("g", { class: isLate ? "node late" : "node", transform: `translate(${place.x} ${place.y})` },
    svg("rect", { class: "box", width: nodeBox.width, height: nodeBox.height, rx: 8 }),
    svg("text", { x: 12, y: 22 }, shortened(pen, node.name, room)),
    svg("text", { class: "detail", x: 12, y: 39 }, shortened(pen, detail, room * 1.2)),
    svg("rect", { x: 12, y: 47, width: room, height: 5, rx: 2, fill: "var(--line)" }),
    svg("rect", { x: 12, y: 47, width: room * node.compute_ns / mostCompute, height: 5, rx: 2,
                  fill: `var(--${node.device ? "device" : "compute"})` }));
  return withTip(group, () => [
    node.name, detail, node.bytes > 0 && `copied ${byteSize(node.bytes)}`,
    node.cost_ns > 0 && `ending last cost ${duration(node.cost_ns)}`].filter(Boolean).join("\n"));
}

function drawTaskGraph(parent, { nodes }) {
  parent.hidden = byId("graph-title").hidden = nodes.length === 0;
  if (nodes.length === 0) return;
  if (nodes.length > mostNodesDrawn) {
    return parent.replaceChildren(aside(`${count(nodes.length)} nodes are too many to draw.`));
  }
  const places = placeNodes(nodes);
  const most = (values) => Math.max(1, ...values);
  const mostCompute = most(nodes.map((node) => node.compute_ns));
  const mostCost = most(nodes.map((node) => node.cost_ns));
  const pen = html("canvas").getContext("2d");
  pen.font = "600 13px system-ui, sans-serif";
  parent.replaceChildren(
    svg("svg", { width: most(places.map((at) => at.x)) + nodeBox.width + 2,
                 height: most(places.map((at) => at.y)) + nodeBox.height + 2 },
      nodes.flatMap((node, to) => node.after.map((from) => drawEdge(places[from], places[to]))),
      nodes.map((node, at) => drawNode(node, places[at], mostCompute, node.cost_ns === mostCost, pen))),
    aside("Bars show compute over all workers. The outlined node kept the others waiting longest."));
}

