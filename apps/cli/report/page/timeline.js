// One series' slices, a row for each thread, with a view that pans and zooms.

const activities = ["step", "compute", "device", "waiting", "communication"];

function slicesOf(timeline, series) {
  return timeline.slices.filter(([id]) => id === series.id).map(
    ([, thread, activity, name, start, length, step, participant]) => ({
      thread, activity: activities[activity], name: timeline.names[name], start,
      end: start + length, step, who: series.participants[participant]?.name, participant }));
}

class Timeline {
  constructor(parent, timeline, series) {
    this.slices = slicesOf(timeline, series);
    this.steps = new Map(this.slices.filter((one) => one.activity === "step").map((one) => [one.step, one]));
    this.marks = timeline.marks.filter((mark) => mark.series === series.id || mark.series === 0);
    byId("controls").replaceChildren();
    if (this.slices.length === 0) {
      parent.replaceChildren(aside("The trace keeps no detail of this series."));
      return;
    }

    const threads = new Map(this.slices.map((one) => [one.thread, one.activity === "step" ? "steps" : one.who]));
    const order = [...threads.keys()].sort((a, b) => a - b).slice(0, 2048);
    this.rows = new Map(order.map((thread, row) => [thread, row]));
    this.chart = new RowChart(parent, order.map((thread) => threads.get(thread) ?? "others"));
    this.first = this.slices[0].start;
    this.last = this.slices.reduce((latest, one) => Math.max(latest, one.end), this.first + 1);

    const steps = [...this.steps.values()];
    const showSteps = (some) => this.show(some[0]?.start ?? this.first, some.at(-1)?.end ?? this.last);
    byId("controls").append(
      button("First steps", () => showSteps(steps.slice(0, 12))),
      button("Last steps", () => showSteps(steps.slice(-12))),
      button("All", () => this.show(this.first, this.last)),
      button("Zoom in", () => this.zoom(0.5, 0.5)),
      button("Zoom out", () => this.zoom(2, 0.5)));
    parent.append(aside(
      activities.slice(1).filter((name) => this.slices.some((one) => one.activity === name))
        .map((name) => swatch(name, name)),
      swatch("last", "arrived last"),
      "Drag to pan, and pinch or Ctrl-scroll to zoom.",
      timeline.has_gaps ? " The middle of a long run has no detail, but counts in every figure." : ""));
    this.listen();
    showSteps(steps.slice(0, 12));
  }

  listen() {
    const { canvas } = this.chart;
    withTip(canvas, (x, y) => this.describe(x, y));
    let heldAt = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      heldAt = this.timeAt(event.offsetX);
    };
    canvas.onpointerup = canvas.onpointercancel = () => (heldAt = null);
    canvas.onpointermove = (event) => {
      if (heldAt === null) return;
      const shift = heldAt - this.timeAt(event.offsetX);
      this.show(this.from + shift, this.to + shift);
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const pivot = (event.offsetX - this.chart.left) / this.chart.width;
      this.zoom(2 ** clamp(event.deltaY / 100, -1, 1), clamp(pivot, 0, 1));
    };
  }

  timeAt(x) { return this.from + (x - this.chart.left) / this.chart.width * (this.to - this.from); }
  xOf(time) { return this.chart.left + (time - this.from) / (this.to - this.from) * this.chart.width; }

  zoom(factor, pivot) {
    const growth = (this.to - this.from) * (factor - 1);
    this.show(this.from - growth * pivot, this.to + growth * (1 - pivot));
  }

  showStep(number) {
    const step = this.steps.get(number);
    if (step) this.show(1.5 * step.start - 0.5 * step.end, 1.5 * step.end - 0.5 * step.start);
  }

  show(from, to) {
    const span = Math.min(Math.max(to - from, 100), this.last - this.first);
    this.from = clamp(from, this.first, this.last - span);
    this.to = this.from + span;
    this.draw();
  }

  draw() {
    if (!this.chart) return;
    const { chart } = this;
    const { pen, rowHeight } = chart;
    chart.begin();
    const shades = Object.fromEntries([...activities, "ink", "last"].map((name) => [name, colour(name)]));
    const height = rowHeight - (rowHeight > 12 ? 4 : rowHeight > 3 ? 1 : 0);
    const seen = this.slices.filter((one) => one.end >= this.from && one.start <= this.to && this.rows.has(one.thread));
    for (const one of seen) {
      const x = Math.max(this.xOf(one.start), chart.left);
      const width = Math.min(this.xOf(one.end), chart.left + chart.width) - x;
      const y = this.rows.get(one.thread) * rowHeight;
      pen.fillStyle = shades[one.activity];
      pen.fillRect(x, y, width > 8 ? width - 1 : width, height);
      const isWork = one.activity === "compute" || one.activity === "device";
      if (isWork && width > 3 && this.steps.get(one.step)?.participant === one.participant) {
        pen.fillStyle = shades.last;
        pen.fillRect(x, y + height - Math.min(4, height), width - 1, Math.min(4, height));
      }
      if (width < 36 || height < 14 || one.activity === "waiting") continue;
      pen.fillStyle = one.activity === "step" ? shades.ink : "#fff";
      pen.fillText(shortened(pen, one.name, width - 10), x + 5, y + height / 2);
    }
    for (const mark of this.marks) {
      pen.fillStyle = mark.name === "failure" ? shades.last : shades.ink;
      if (mark.time_ns >= this.from) pen.fillRect(this.xOf(mark.time_ns) - 1, 0, 2, Math.max(height, 8));
    }
    this.drawAxis();
    chart.canvas.setAttribute("aria-label", `${seen.length} slices over ${duration(this.to - this.from)}`);
  }

  /// Ticks count from the left edge, since three digits could not tell them apart from the start.
  drawAxis() {
    const least = (this.to - this.from) * 130 / Math.max(this.chart.width, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    for (let offset = 0; offset < this.to - this.from; offset += step) {
      this.chart.tick(this.xOf(this.from + offset), offset ? `+${duration(offset)}` : duration(this.from));
    }
  }

  describe(x, y) {
    const row = this.chart.rowAt(x, y);
    const mark = row === 0 && this.marks.find((one) => Math.abs(this.xOf(one.time_ns) - x) < 4);
    if (mark) return `${mark.name}: ${mark.text}`;
    const time = this.timeAt(x);
    const one = this.slices.find((each) => each.start <= time && time < each.end && this.rows.get(each.thread) === row);
    if (!one) return null;
    const last = this.steps.get(one.step)?.who;
    const where = one.activity === "step" ? "" : ` on ${this.chart.names[row]}`;
    return `${one.name}${where}: ${duration(one.end - one.start)}\n` +
      `step ${count(one.step)}${last ? `, in which ${last} came last` : ""}`;
  }
}

