// A row for each participant and a column for each run of steps.

function drawHeatMap(parent, series) {
  const bins = series.history;
  const known = bins.reduce((most, bin) => Math.max(most, bin.waiting_ns.length), 0);
  const waiters = [...Array(known).keys()].filter((at) => series.participants[at].kind !== "device");
  const rows = waiters.length;
  if (rows === 0) return parent.replaceChildren(aside("Nobody waited."));

  const waitOf = (bin, row) => bin.waiting_ns[waiters[row]] ?? 0;
  const shareOf = (bin, row) => clamp(waitOf(bin, row) / (bin.duration_ns || 1), 0, 1);
  const chart = new RowChart(parent, waiters.map((at) => series.participants[at].name));
  const { pen, rowHeight } = chart;
  chart.begin();
  const width = chart.width / bins.length;
  const [pale, warm, hot] = ["page", "waiting", "last"].map(colour);
  const ticks = Math.ceil(120 / width);
  bins.forEach((bin, column) => {
    const x = chart.left + column * width;
    for (let row = 0; row < rows; ++row) {
      const heat = 2 * shareOf(bin, row);
      for (const [shade, alpha] of [[pale, 1], [warm, heat], [hot, heat - 1]]) {
        pen.fillStyle = shade;
        pen.globalAlpha = clamp(alpha, 0, 1);
        pen.fillRect(x, row * rowHeight, width - (width > 4), rowHeight - (rowHeight > 4));
      }
    }
    pen.globalAlpha = 1;
    if (column % ticks === 0) chart.tick(x, `step ${count(bin.first_step)}`);
  });
  chart.canvas.setAttribute("aria-label", `Waiting of ${rows} participants in ${bins.length} bins`);

  withTip(chart.canvas, (x, y) => {
    const [row, bin] = [chart.rowAt(x, y), bins[Math.floor((x - chart.left) / width)]];
    if (row < 0 || !bin) return null;
    return `${chart.names[row]} waited ${duration(waitOf(bin, row))}, or ` +
      `${percent(shareOf(bin, row))}\nsteps ${count(bin.first_step)} to ` +
      count(bin.first_step + bin.steps - 1);
  });
  parent.append(aside(
    html("span", {}, "0%", html("span", { class: "ramp" }), "100% of the time."),
    "A blank row among full ones is a straggler, or has left."));
}

