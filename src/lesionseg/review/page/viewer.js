// The canvas: it draws a photograph with its outline, and turns gestures into changes.

const LINE = "#35e0ff", TINT = 0x1affe035; // the same colour, faint, as a pixel's four bytes
const PADDING = 14, HINT = 16, MOST_ZOOM = 16, CLICK = 4; // CLICK: pixels that a click may slip
const MARGIN_PER_PIXEL = 1 / 50, MARGIN_PER_SCROLL = 1 / 400, GESTURE_MS = 600;

export class Viewer {
  tool = "adjust";
  brush = 18; // its radius, in the screen's pixels
  hidden = false;
  panning = false;
  #canvas; #events; #tint = document.createElement("canvas"); #tinted;
  #backdrop = document.createElement("canvas"); #backdropKey = [];
  #zoom = 1; #centre = { x: 0.5, y: 0.5 }; #pointer; #drag; #nudged = 0; #frame;

  /** `events` has changed(), zoomed() and say(text). */
  constructor(canvas, events) {
    this.#canvas = canvas;
    this.#events = events;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.outline && this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.outline && this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => (this.#drag = null));
    canvas.addEventListener("pointerleave", () => ((this.#pointer = null), this.redraw()));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
  }

  show(picture, outline) {
    Object.assign(this, { picture, outline, hidden: false });
    this.#drag = null;
    this.#nudged = 0;
    this.zoomBy(0);
  }

  /** Steps that come quickly after one another are undone together. */
  setMargin(margin) {
    const now = performance.now();
    if (now - this.#nudged > GESTURE_MS || this.outline.canRedo || !this.outline.canUndo) {
      this.outline.remember();
    }
    this.outline.setMargin(margin);
    this.changed();
    this.#nudged = now;
  }

  keepLargest() {
    const { areas } = this.outline.regions();
    if (areas.length < 3) return this.#events.say("There is no stray region.");
    const largest = areas.indexOf(Math.max(...areas));
    this.outline.remove((region) => region !== largest);
    this.changed();
  }

  /** The point `around`, on the canvas, stays where it is. */
  zoomBy(factor, around) {
    const before = around && this.#toGrid(around);
    this.#zoom = Math.max(1, Math.min(MOST_ZOOM, this.#zoom * factor));
    const after = around && this.#toGrid(around);
    const scale = this.outline ? this.#view().scale : 0;
    this.pan(around ? (before.x - after.x) * scale : 0, around ? (before.y - after.y) * scale : 0);
    if (this.#zoom > 1) this.#events.zoomed();
  }

  pan(dx, dy) {
    if (this.outline) {
      const { scale } = this.#view();
      const moved = (centre, by, cells, room) => {
        const edge = Math.min(0.5, room / 2.5 / (cells * scale));
        return this.#zoom === 1 ? 0.5 : Math.max(edge, Math.min(1 - edge, centre + by / (cells * scale)));
      };
      this.#centre = {
        x: moved(this.#centre.x, dx, this.outline.width, this.#canvas.clientWidth),
        y: moved(this.#centre.y, dy, this.outline.height, this.#canvas.clientHeight),
      };
    }
    this.redraw();
  }

  changed() {
    this.hidden = false;
    this.#nudged = 0;
    this.redraw();
  }

  redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
      this.#events.changed();
    });
  }

  /** Where the grid's corner lies on the canvas, and the size of a cell. */
  #view() {
    const { clientWidth, clientHeight } = this.#canvas, { width, height } = this.outline;
    const fit = Math.min((clientWidth - 2 * PADDING) / width, (clientHeight - 2 * PADDING - HINT) / height);
    const scale = fit * this.#zoom;
    return {
      scale,
      x: clientWidth / 2 - this.#centre.x * width * scale,
      y: (clientHeight - HINT) / 2 - this.#centre.y * height * scale,
    };
  }

  #toGrid(point) {
    const { x, y, scale } = this.#view();
    return { x: (point.x - x) / scale, y: (point.y - y) / scale };
  }

  #at(event) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  #press(event) {
    this.#canvas.setPointerCapture(event.pointerId);
    const start = this.#at(event), tool = this.panning || event.button ? "pan" : this.tool;
    this.#drag = { tool, start, last: start, margin: this.outline.margin, moved: false };
    if (tool === "paint" || tool === "erase") this.outline.remember();
    this.#move(event);
  }

  #move(event) {
    const point = (this.#pointer = this.#at(event)), drag = this.#drag;
    if (drag?.tool === "pan") {
      this.pan(drag.last.x - point.x, drag.last.y - point.y);
    } else if (drag?.tool === "adjust") {
      const [dx, dy] = [point.x - drag.start.x, point.y - drag.start.y];
      if (!drag.moved && Math.hypot(dx, dy) <= CLICK) return;
      if (!drag.moved) this.outline.remember();
      drag.moved = true;
      this.outline.setMargin(drag.margin + (dx - dy) * MARGIN_PER_PIXEL);
      this.changed();
    } else if (drag) {
      const radius = Math.max(0.75, this.brush / this.#view().scale);
      this.outline.stroke(this.#toGrid(drag.last), this.#toGrid(point), radius, drag.tool === "paint");
      this.changed();
    } else if (this.tool !== "adjust") {
      this.redraw();
    }
    if (drag) drag.last = point;
  }

  #release(event) {
    const drag = this.#drag;
    this.#drag = null;
    if (drag?.tool !== "adjust" || drag.moved) return;
    const region = this.outline.regionAt(this.#toGrid(this.#at(event)), CLICK / this.#view().scale);
    if (!region) return;
    if (this.outline.regions().areas.length === 2) {
      return this.#events.say("That is the only region. If there is no lesion, press N.");
    }
    this.outline.remove((other) => other === region);
    this.changed();
  }

  #scroll(event) {
    event.preventDefault();
    if (!this.outline || this.#drag) return;
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
    if (event.ctrlKey || event.metaKey) { // a pinch comes this way too, in small steps
      this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, pixels)) / 100), this.#at(event));
    } else if (pixels) {
      const step = Math.max(0.01, Math.abs(pixels) * MARGIN_PER_SCROLL);
      this.setMargin(this.outline.margin - Math.sign(pixels) * step);
    }
  }

  #draw() {
    const canvas = this.#canvas, pen = canvas.getContext("2d"), ratio = devicePixelRatio;
    const size = { width: Math.round(canvas.clientWidth * ratio), height: Math.round(canvas.clientHeight * ratio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    pen.resetTransform();
    pen.clearRect(0, 0, size.width, size.height);
    canvas.style.cursor = this.panning ? "grab" : this.tool === "adjust" ? "nesw-resize" : "crosshair";
    if (!this.outline) return;
    const { x, y, scale } = this.#view(), place = [ratio * scale, 0, 0, ratio * scale, ratio * x, ratio * y];
    const outlined = (path, thickness, colour) => {
      for (const [extra, style] of [[2, "#000a"], [0, colour]]) {
        Object.assign(pen, { lineWidth: (thickness + extra) / scale, strokeStyle: style });
        pen.stroke(path);
      }
    };
    pen.drawImage(this.#backdropAt(place, size), 0, 0);
    pen.setTransform(...place);
    pen.lineCap = "round";
    if (!this.hidden) {
      pen.drawImage(this.#tintOf(this.outline.draw()), 0, 0);
      outlined(this.outline.draw().path, 2, LINE);
    }
    if (this.#pointer && this.tool !== "adjust" && !this.panning) {
      const circle = new Path2D(), centre = this.#toGrid(this.#pointer);
      circle.arc(centre.x, centre.y, this.brush / scale, 0, 2 * Math.PI);
      outlined(circle, 1, "#fff");
    }
  }

  /** Scaling the photograph is the slowest part of a frame, and most frames can do without. */
  #backdropAt(place, size) {
    const key = [this.picture, ...place, size.width, size.height];
    if (key.some((part, at) => part !== this.#backdropKey[at])) {
      const pen = Object.assign(this.#backdrop, size).getContext("2d");
      pen.setTransform(...place);
      pen.imageSmoothingQuality = "medium";
      pen.drawImage(this.picture, 0, 0, this.outline.width, this.outline.height);
      this.#backdropKey = key;
    }
    return this.#backdrop;
  }

  #tintOf(shape) {
    if (this.#tinted !== shape) {
      const { width, height } = this.outline, { values } = (this.#tinted = shape);
      const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer);
      for (let cell = 0; cell < values.length; cell++) if (values[cell] > 0) pixels[cell] = TINT;
      Object.assign(this.#tint, { width, height }).getContext("2d").putImageData(image, 0, 0);
    }
    return this.#tint;
  }
}
