// A canvas that shows a part of the ground from above, north up, and the shapes drawn on it. Sizes are in CSS pixels.

const TURN = 2 * Math.PI;
const asPoint = ([x, y, z]) => ({ x, y, z });

/** The rectangle around `points`, as its centre and sides of at least `least` metres. */
function boundsOf(points, least) {
  let [west, east, south, north] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { x, y } of points) {
    [west, east, south, north] = [Math.min(west, x), Math.max(east, x), Math.min(south, y), Math.max(north, y)];
  }
  const [width, height] = [Math.max(east - west, least), Math.max(north - south, least)];
  return { x: (west + east) / 2, y: (south + north) / 2, width, height };
}

class View {
  /** At first `bounds` takes up the share `filled` of the canvas's width or height. */
  constructor(canvas, bounds, filled, redraw) {
    Object.assign(this, { canvas, bounds, filled, context: canvas.getContext("2d") });
    this.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.ink = themeColour("quiet");
    this.ground = themeColour("ground");
    this.fit();
    new ResizeObserver(() => {
      [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
      redraw();
    }).observe(canvas);
  }

  fit() {
    this.centre = { x: this.bounds.x, y: this.bounds.y };
    this.zoom = 1;
  }

  /** Zoom by `factor`, keeping the ground under the given pixel in place. */
  magnify(factor, left = this.width / 2, top = this.height / 2) {
    this.pan(this.width / 2 - left, this.height / 2 - top);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.1), 200);
    this.rescale();
    this.pan(left - this.width / 2, top - this.height / 2);
  }

  pan(right, down) {
    this.centre.x -= right / this.scale;
    this.centre.y += down / this.scale;
  }

  rescale() {
    this.scale = this.zoom * this.filled * Math.min(this.width / this.bounds.width, this.height / this.bounds.height);
  }

  left(point) {
    return this.width / 2 + (point.x - this.centre.x) * this.scale;
  }

  top(point) {
    return this.height / 2 - (point.y - this.centre.y) * this.scale;
  }

  /** The one of `points` nearest to a pixel, if it is close enough to be pointed at. */
  pointedAt(points, left, top) {
    const distance = (point) => Math.hypot(this.left(point) - left, this.top(point) - top);
    return points.filter((point) => distance(point) < 16).sort((a, b) => distance(a) - distance(b))[0];
  }

  /** Draw a grid, then `content()`, then a scale bar as long as a grid square. */
  paint(content) {
    if (!this.width) return;
    const { context, width, height } = this;
    this.rescale();
    context.setTransform(this.canvas.width / width, 0, 0, this.canvas.height / height, 0, 0);
    context.clearRect(0, 0, width, height);
    [context.font, this.colour] = [this.font, null];
    const most = Math.min(width / 4, 130) / this.scale;
    const decade = 10 ** Math.floor(Math.log10(most));
    const step = decade * [5, 2, 1].find((multiple) => multiple * decade <= most * 1.001);
    const side = step * this.scale;
    this.pen(this.ink, 0.07);
    for (let x = this.left({ x: 0 }) % side; x < width; x += side) context.fillRect(Math.round(x), 0, 1, height);
    for (let y = this.top({ y: 0 }) % side; y < height; y += side) context.fillRect(0, Math.round(y), width, 1);
    content();
    this.pen(this.ink);
    context.fillRect(12, height - 12, side, 1);
    for (const x of [12, 11 + side]) context.fillRect(x, height - 16, 1, 4);
    context.fillText(`${number(step, 4)} m`, 18, height - 17);
  }

  pen(colour, alpha = 1, width = 1, dash = []) {
    // Parsing a colour costs more than drawing a dot, so only what has changed is set.
    const { context } = this;
    if (colour !== this.colour) context.strokeStyle = context.fillStyle = this.colour = colour;
    if (dash.length || this.dashed) context.setLineDash(dash);
    [context.globalAlpha, context.lineWidth, this.dashed] = [alpha, width, dash.length > 0];
  }

  line(points) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(this.left(point), this.top(point));
    this.context.stroke();
  }

  /** A circle, or `share` of one clockwise from the top. `how` is "fill" or "stroke". */
  circle(point, radius, how, share = 1) {
    this.context.beginPath();
    this.context.arc(this.left(point), this.top(point), radius, -TURN / 4, (share - 1 / 4) * TURN);
    this.context[how]();
  }

  /** A closed shape whose corners are `offsets` times `size` from the point. */
  shape(point, offsets, size, how) {
    this.context.beginPath();
    for (const [x, y] of offsets) this.context.lineTo(this.left(point) + x * size, this.top(point) + y * size);
    this.context.closePath();
    this.context[how]();
  }

  label(point, text, right, down) {
    this.context.fillText(text, this.left(point) + right, this.top(point) + down);
  }
}

const SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
const DIAMOND = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const TRIANGLE = [[0, -1.15], [1, 0.7], [-1, 0.7]];
const CROSS = [[-1, -1], [1, 1], [0, 0], [1, -1], [-1, 1], [0, 0]];
