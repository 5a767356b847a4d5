// Names are the user's, so they only ever become text nodes: nothing here parses HTML.

const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const aside = (...children) => html("p", { class: "aside legend" }, ...children);
const swatch = (name, label) =>
  html("span", {}, html("span", { class: "swatch", style: `background: var(--${name})` }), label);

function button(label, action) {
  const node = html("button", { type: "button" }, label);
  node.onclick = action;
  return node;
}

function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, headings ? row("th", headings) : [], rows.map((cells) => row("td", cells)));
}

function scaled(figure, units, step) {
  let unit = 0;
  for (; Math.abs(figure) >= 999.5 && unit + 1 < units.length; ++unit) figure /= step;
  return `${Number(figure.toPrecision(3))} ${units[unit]}`;
}
const duration = (ns) => scaled(ns, ["ns", "µs", "ms", "s"], 1000);
const byteSize = (bytes) => scaled(bytes, ["B", "KiB", "MiB", "GiB", "TiB"], 1024);
const count = (number) => number.toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;

/// Shows what `describe(x, y)` says about the point under the pointer, if anything.
function withTip(node, describe) {
  const tip = byId("tip");
  node.addEventListener("pointermove", (event) => {
    const box = node.getBoundingClientRect();
    tip.textContent = describe(event.clientX - box.left, event.clientY - box.top) ?? "";
    tip.hidden = tip.textContent === "";
    tip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${clamp(event.clientY + 16, 0, innerHeight - tip.offsetHeight - 4)}px`;
  });
  node.addEventListener("pointerleave", () => (tip.hidden = true));
  return node;
}

function shortened(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const letters = [...text].slice(0, Math.ceil(width / 3));
  while (letters.length > 0 && pen.measureText(`${letters.join("")}…`).width > width) letters.pop();
  return `${letters.join("")}…`;
}

/// A canvas of named rows above an axis. Rows get thinner, and fewer are named, as they multiply.
class RowChart {
  constructor(parent, names) {
    this.names = names;
    this.rowHeight = clamp(Math.floor(520 / names.length), 1, 28);
    this.axisTop = this.rowHeight * names.length;
    this.canvas = html("canvas", { style: `height: ${this.axisTop + 22}px`, role: "img" });
    this.pen = this.canvas.getContext("2d");
    parent.replaceChildren(this.canvas);
  }

  /// Clears it, and sets `left` and `width` to those of the plot.
  begin() {
    const { canvas, pen, rowHeight } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.fillStyle = colour("faint");
    this.left = Math.min(110, canvas.clientWidth / 4);
    this.width = canvas.clientWidth - this.left;
    for (let row = 0; row < this.names.length; row += Math.ceil(20 / rowHeight)) {
      const y = clamp((row + 0.5) * rowHeight, 6, this.axisTop);
      pen.fillText(shortened(pen, this.names[row], this.left - 8), 0, y);
    }
  }

  tick(x, label) {
    const { pen } = this;
    pen.fillStyle = colour("faint");
    if (x + 4 + pen.measureText(label).width > this.left + this.width) return;
    pen.fillRect(x, this.axisTop, 1, 6);
    pen.fillText(label, x + 4, this.axisTop + 14);
  }

  rowAt(x, y) {
    return x >= this.left && y >= 0 && y < this.axisTop ? Math.floor(y / this.rowHeight) : -1;
  }
}

