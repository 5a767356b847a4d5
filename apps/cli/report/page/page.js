// Fills in the page from the report, whose keys are those of `lockstep report --json`.

const report = JSON.parse(byId("data").textContent);
const seriesById = new Map(report.series.map((series) => [series.id, series]));
const ofRun = (time) => percent(time / (report.duration_ns || 1));
const seriesName = (id) => (report.series.length > 1 ? `, in “${seriesById.get(id).name}”` : "");
let shownTimeline = null;

function showSeries(id) {
  const series = seriesById.get(id);
  byId("series").value = id;
  shownTimeline = new Timeline(byId("timeline"), report.timeline, series);
  drawHeatMap(byId("heat-map"), series);
  drawTaskGraph(byId("task-graph"), series);
}

function showSplit() {
  const { split } = report;
  const parts = [
    ["compute", "compute, if evenly shared", split.compute_ns],
    ["waiting", "waiting for the last", split.imbalance_ns],
    ["communication", "communication", split.communication_ns],
    ["other", "waiting between meetings", split.other_ns],
    ["serial", "outside supersteps", split.serial_ns],
  ].filter(([name, , time]) => name !== "other" || time > 0);
  byId("split").append(
    html("div", { class: "stack" },
      parts.map(([name, , time]) => html("div", { style: `flex: ${time}; background: var(--${name})` }))),
    table(null, parts.map(([name, label, time]) => [swatch(name, label), duration(time), ofRun(time)])));
  byId("bounds").append(table(["", "would take", "speed-up"], Object.values(report.bounds).map(
    (bound) => [bound.change, duration(bound.duration_ns), `${bound.speedup.toFixed(2)}×`])));
}

function showLateness() {
  const list = (id, headings, rows) => byId(id).append(rows.length ? table(headings, rows) : aside("None."));
  list("stragglers", ["", "cost", "of run", "times", "each"], report.stragglers.map((late) => [
    late.name + seriesName(late.series), duration(late.cost_ns), ofRun(late.cost_ns),
    count(late.times), duration(late.cost_ns / (late.times || 1))]));

  const kept = new Set(report.timeline.slices.filter((slice) => activities[slice[2]] === "step")
    .map((slice) => `${slice[0]} ${slice[6]}`));
  const jumpTo = (step) => button("Show", () => {
    showSeries(step.series);
    shownTimeline.showStep(step.step);
    byId("pictures").scrollIntoView();
  });
  list("worst", ["", "lost", "took", "waiting", "superstep", ""], report.worst.map((step) => [
    step.stage + seriesName(step.series) + (step.last ? `; last: ${step.last.name}` : ""),
    duration(step.lost_ns), duration(step.duration_ns), duration(step.imbalance_ns),
    count(step.superstep), kept.has(`${step.series} ${step.step}`) ? jumpTo(step) : ""]));
}

function showModel() {
  const { machine } = report;
  byId("model").append(table(["", "w", "+ g·h", "+ l", "= model", "measured", "steps"],
    report.series.map(({ name, counted, model, steps }) => [
      name + (counted ? "" : " (overlaps the others)"),
      ...[model.w_ns, model.gh_ns, model.l_ns, model.total_ns, model.measured_ns].map(duration),
      count(steps)])));
  byId("machine").append(`g = ${machine.g_ns_per_byte} ns/byte, l = ${duration(machine.l_ns)} ` +
    `(${duration(machine.graph_l_ns)} for a graph), ${machine.source}.`);
}

document.title = `${report.program}: Lockstep report`;
byId("headline").append(`${report.program} ran for ${duration(report.duration_ns)}`);
byId("advice").append(report.advice);
byId("notes").append(...report.notes.map((note) => aside(note)));
showSplit();
showLateness();
showModel();

byId("pictures").hidden = report.series.length === 0;
if (report.series.length > 0) {
  const choice = byId("series");
  choice.append(...report.series.map((series) => html("option", { value: series.id },
    `${series.name}: ${count(series.steps)} steps, ${duration(series.duration_ns)}`)));
  choice.onchange = () => showSeries(Number(choice.value));
  showSeries(report.stragglers[0]?.series ?? report.series[0].id);

  const redraw = () => {
    shownTimeline.draw();
    drawHeatMap(byId("heat-map"), seriesById.get(Number(choice.value)));
  };
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}
