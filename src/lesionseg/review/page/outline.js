// An outline being corrected: a field that is above 0 on the lesion, a margin that shifts it,
// and two layers of strokes. They lie on a grid, and the server enlarges them to the full size.

export const MOST_MARGIN = 12;
const HALF = 127.5;
const REACH = 0.08; // of the longer side: how far around a removed region stays clear

export class Outline {
  #detail; #field; #painted; #erased; #hasStrokes; #past = []; #future = [];
  shape = null; // what `draw` last worked out

  constructor(detail) {
    this.#detail = detail;
    [this.height, this.width] = detail.grid;
    this.opened = { start: detail.saved ? "saved" : "model", margin: 0, painted: [], erased: [] };
    this.#restore(this.opened);
  }

  /** All that the server needs. */
  get edit() {
    const { start, margin } = this;
    return { start, margin, painted: toRuns(this.#painted), erased: toRuns(this.#erased) };
  }

  get isChanged() { return this.#hasStrokes || this.margin !== 0 || this.start !== this.opened.start; }
  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }
  get canReset() { return Boolean(this.#detail.model) && (this.isChanged || this.start !== "model"); }

  /** Call this before each gesture. */
  remember() {
    this.#past.push(this.edit);
    this.#future = [];
  }

  undo() { this.#step(this.#past, this.#future); }
  redo() { this.#step(this.#future, this.#past); }

  reset() {
    this.remember();
    this.#restore({ ...this.opened, start: "model" });
  }

  /** Take over the strokes on an earlier outline of this photograph. Its margin would not fit. */
  takeStrokes(earlier) {
    if (!earlier.#hasStrokes) return;
    this.remember();
    this.#restore({ ...earlier.edit, start: this.start, margin: 0 });
  }

  setMargin(margin) {
    this.margin = Math.round(Math.max(-MOST_MARGIN, Math.min(MOST_MARGIN, margin)) * 100) / 100;
    this.shape = null;
  }

  /** Paint or erase along a line between two points of the grid. */
  stroke(from, to, radius, paints) {
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const span = (a, b, size) => [
      Math.max(0, Math.floor(Math.min(a, b) - radius - 2)),
      Math.min(size, Math.ceil(Math.max(a, b) + radius + 2)),
    ];
    const [left, right] = span(from.x, to.x, this.width);
    const [top, bottom] = span(from.y, to.y, this.height);
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const [px, py] = [x + 0.5 - from.x, y + 0.5 - from.y];
        const along = Math.max(0, Math.min(1, (px * dx + py * dy) / (dx * dx + dy * dy || 1)));
        const distance = Math.hypot(px - along * dx, py - along * dy);
        this.#cover(y * this.width + x, HALF * (1 + radius - distance), paints);
      }
    }
    this.shape = null;
  }

  /** The separate regions: each cell's number, from 1, and each region's area. */
  regions() {
    const shape = this.draw();
    if (!shape.labels) {
      const labels = (shape.labels = new Int32Array(shape.values.length));
      shape.areas = [0];
      for (let cell = 0; cell < labels.length; cell++) {
        if (shape.values[cell] <= 0 || labels[cell]) continue;
        labels[cell] = shape.areas.length;
        shape.areas.push(this.#spread(labels, [cell], (next) => shape.values[next] > 0));
      }
    }
    return shape;
  }

  /** The number of the region at or within `slack` of a point, or 0. */
  regionAt(point, slack) {
    const { labels } = this.regions();
    for (const [dx, dy] of [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) {
      const [x, y] = [Math.floor(point.x + dx * slack), Math.floor(point.y + dy * slack)];
      const label = x >= 0 && x < this.width && labels[y * this.width + x];
      if (label) return label;
    }
    return 0;
  }

  /** Erase regions, and the skin that is nearest to them, lest a wider margin bring them back. */
  remove(isStray) {
    const labels = this.regions().labels.slice();
    const seeds = [];
    labels.forEach((label, cell) => label && seeds.push(cell));
    this.#spread(labels, seeds, () => true, REACH * Math.max(this.width, this.height));
    this.remember();
    labels.forEach((label, cell) => label && isStray(label) && this.#cover(cell, 255, false));
    this.shape = null;
  }

  /** The outline as a path on the grid, by marching squares, and the share that it encloses. */
  draw() {
    if (this.shape) return this.shape;
    const { width, height, margin } = this;
    const [field, painted, erased] = [this.#field, this.#painted, this.#erased];
    const values = new Float32Array(field.length);
    let inside = 0;
    for (let cell = 0; cell < values.length; cell++) {
      let value = field[cell] + margin;
      if (painted[cell]) value = Math.max(value, painted[cell] / HALF - 1);
      if (erased[cell]) value = Math.min(value, 1 - erased[cell] / HALF);
      if ((values[cell] = value) > 0) inside++;
    }
    const path = new Path2D();
    for (let y = 0; y < height - 1; y++) {
      for (let x = 0, cell = y * width; x < width - 1; x++, cell++) {
        const a = values[cell], b = values[cell + 1];
        const c = values[cell + width], d = values[cell + width + 1];
        if (a > 0 === b > 0 && b > 0 === c > 0 && c > 0 === d > 0) continue;
        const points = [];
        if (a > 0 !== b > 0) points.push([x + a / (a - b), y]);
        if (b > 0 !== d > 0) points.push([x + 1, y + b / (b - d)]);
        if (c > 0 !== d > 0) points.push([x + c / (c - d), y + 1]);
        if (a > 0 !== c > 0) points.push([x, y + a / (a - c)]);
        points.forEach(([px, py], at) => path[at % 2 ? "lineTo" : "moveTo"](px + 0.5, py + 0.5));
      }
    }
    return (this.shape = { values, path, share: inside / values.length });
  }

  #cover(cell, amount, paints) {
    const level = Math.round(Math.max(0, Math.min(255, amount)));
    const mine = paints ? this.#painted : this.#erased;
    const other = paints ? this.#erased : this.#painted;
    mine[cell] = Math.max(mine[cell], level);
    other[cell] = Math.min(other[cell], 255 - level);
    this.#hasStrokes = true;
  }

  /** Pass labels from `cells` to the unlabelled ones around them. Gives how many have one. */
  #spread(labels, cells, mayEnter, steps = Infinity) {
    const { width } = this;
    let count = 0;
    for (let step = 0; cells.length && step < steps; step++) {
      const reached = [];
      const enter = (cell, label) => {
        if (labels[cell] === 0 && mayEnter(cell)) labels[reached[reached.length] = cell] = label;
      };
      for (const cell of cells) {
        if (cell % width) enter(cell - 1, labels[cell]);
        if ((cell + 1) % width) enter(cell + 1, labels[cell]);
        enter(cell - width, labels[cell]);
        enter(cell + width, labels[cell]);
      }
      count += cells.length;
      cells = reached;
    }
    return count;
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.edit);
    this.#restore(from.pop());
  }

  #restore({ start, margin, painted, erased }) {
    if (start !== this.start) this.#field = enlarge(this.#detail[start], this.width, this.height);
    this.start = start;
    this.#painted = fromRuns(painted, this.#field.length);
    this.#erased = fromRuns(erased, this.#field.length);
    this.#hasStrokes = painted.length + erased.length > 0;
    this.setMargin(margin);
  }
}

/** Bilinearly, as the server does. */
function enlarge({ size: [rows, columns], values }, width, height) {
  const text = atob(values);
  const small = new Float32Array(rows * columns);
  for (let at = 0; at < small.length; at++) {
    small[at] = ((text.charCodeAt(2 * at + 1) << 24 >> 16) | text.charCodeAt(2 * at)) / 256;
  }
  const centres = (count, old) => Float32Array.from({ length: count }, (_, at) =>
    Math.max(0, Math.min(old - 1, ((at + 0.5) * old) / count - 0.5)));
  const [xs, ys] = [centres(width, columns), centres(height, rows)];
  const field = new Float32Array(width * height);
  const row = new Float32Array(columns + 1);
  ys.forEach((place, y) => {
    const [upper, lower, down] = [Math.floor(place) * columns, Math.ceil(place) * columns, place % 1];
    for (let x = 0; x < columns; x++) row[x] = small[upper + x] * (1 - down) + small[lower + x] * down;
    for (let x = 0; x < width; x++) {
      const left = xs[x] | 0;
      field[y * width + x] = row[left] + (row[left + 1] - row[left]) * (xs[x] - left);
    }
  });
  return field;
}

function toRuns(layer) {
  const runs = [];
  for (let first = 0, at = 1; at <= layer.length; at++) {
    if (at < layer.length && layer[at] === layer[first]) continue;
    runs.push([layer[first], at - first]);
    first = at;
  }
  return runs.length === 1 && !layer[0] ? [] : runs;
}

function fromRuns(runs, length) {
  const layer = new Uint8Array(length);
  let at = 0;
  for (const [level, count] of runs) layer.fill(level, at, (at += count));
  return layer;
}
