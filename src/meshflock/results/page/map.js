// The map of the whole swarm.

class SwarmMap {
  constructor(replay, patch) {
    Object.assign(this, { replay, patch, run: replay.run, state: replay.at(0) });
    const canvas = byId("map");
    const redraw = () => this.show(this.state);
    this.fence = this.run.fence.map(asPoint);
    const flown = [...replay.trails.flat(), ...(patch?.outline ?? [])];
    const [tight, fenced] = [flown, [...flown, ...this.fence]].map((points) => boundsOf(points, this.run.range / 2));
    // A distant fence would shrink the swarm to a speck.
    const span = ({ width, height }) => Math.max(width, height);
    this.view = new View(canvas, span(fenced) < 2 * span(tight) ? fenced : tight, 0.81, redraw);
    const { uavs } = this.state;
    const nearest = (a) => Math.min(...uavs.map((b) => Math.hypot(a.x - b.x, a.y - b.y) || Infinity));
    const gaps = uavs.slice(0, 100).map(nearest);
    this.spacing = gaps.sort((a, b) => a - b)[gaps.length >> 1];

    this.updateTooltip = tooltipOn(canvas, (left, top) => {
      const uav = this.view.pointedAt(this.state.uavs, left, top);
      this.pointed = uav?.row;
      return uav && this.describe(uav);
    });
    const on = (target, type, action) =>
      target.addEventListener(type, (event) => {
        action?.(event);
        redraw();
      });
    on(canvas, "pointermove", (event) => event.buttons && this.view.pan(event.movementX, event.movementY));
    on(canvas, "pointerleave", () => (this.pointed = undefined));
    on(canvas, "wheel", (event) => {
      // A plain wheel scrolls the page. A pinch arrives with Ctrl set.
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.view.magnify(Math.exp(-event.deltaY / 300), event.offsetX, event.offsetY);
    });
    on(byId("zoom-in"), "click", () => this.view.magnify(1.5));
    on(byId("zoom-out"), "click", () => this.view.magnify(1 / 1.5));
    on(byId("zoom-fit"), "click", () => this.view.fit());
    on(document.querySelector(".layers"), "change");
    byId("ring-key").hidden = !this.run.hasFiles;
    byId("fence-key").hidden = !this.fence.length;
    byId("no-fly-key").hidden = !this.run.noFly.length;
  }

  show(state) {
    this.state = state;
    const { view } = this;
    const living = state.uavs.filter((uav) => uav.cluster >= 0);
    view.paint(() => {
      this.updateTooltip();
      const radius = Math.min(Math.max(0.25 * this.spacing * view.scale, 3), 10);
      view.pen(this.run.colours.fence, 0.6, 1, [7, 5]);
      view.line([...this.fence, ...this.fence.slice(0, 1)]);
      view.pen(this.run.colours.lost, 0.7, 1, [7, 5]);
      for (const zone of this.run.noFly) view.line([...zone, zone[0]].map(asPoint));
      this.patch?.drawOverview(view, state);
      if (byId("show-links").checked) this.drawLinks(living.length);
      this.drawFlights(living, radius);
      for (const uav of state.uavs) if (!uav.alive) this.drawLost(uav, radius);
      for (const uav of living) this.drawUav(uav, radius);
      view.pen(view.ink);
      if (byId("show-ids").checked) for (const uav of state.uavs) view.label(uav, uav.id, radius + 4, 4);
      const pointed = state.uavs[this.pointed];
      if (pointed?.alive) this.drawRange(pointed);
    });
    this.showStatus(living);
  }

  colour(uav) {
    const { clusters } = this.run.colours;
    return clusters[uav.cluster % clusters.length];
  }

  drawLinks(living) {
    const { uavs, links } = this.state;
    const alpha = Math.min(0.55, 0.1 + living / links.length);
    let cluster = null;
    for (const [from, to] of links) {
      if (uavs[from].cluster !== cluster) this.view.pen(this.colour(uavs[from]), alpha);
      cluster = uavs[from].cluster;
      this.view.line([uavs[from], uavs[to]]);
    }
  }

  drawFlights(living, radius) {
    const { view } = this;
    const { target } = this.run.colours;
    view.pen(target, 0.28, Math.max(radius / 3, 1));
    for (const uav of byId("show-trails").checked ? this.state.uavs : []) {
      const trail = this.replay.trails[uav.row];
      if (trail.length > 1) view.line([...trail.filter((corner) => corner.frame <= this.state.frame), uav]);
    }
    const flying = living.filter((uav) => Math.hypot(uav.target.x - uav.x, uav.target.y - uav.y) * view.scale > radius);
    view.pen(target, 0.55, 1, [2, 4]);
    for (const uav of flying) view.line([uav.target, uav]);
    view.pen(target, 0.8);
    for (const uav of flying) view.shape(uav.target, DIAMOND, 0.55 * radius, "stroke");
  }

  drawUav(uav, radius) {
    const { view } = this;
    const ring = Math.max(radius / 4, 1);
    // Below this size a ring's backing cannot be made out, and a thousand of them cost the frame rate.
    if (radius > 5) {
      view.pen(view.ground);
      view.circle(uav, radius, "fill");
      view.pen(this.colour(uav), 0.22, ring);
      view.circle(uav, radius, "stroke");
    }
    view.pen(this.colour(uav), 1, ring);
    view.circle(uav, (this.run.hasFiles ? 0.45 : 0.65) * radius, "fill");
    if (uav.progress) view.circle(uav, radius, "stroke", uav.progress);
    if (uav.believedLost) this.drawMisjudged(uav, radius);
  }

  drawLost(uav, radius) {
    const { view } = this;
    const { lost } = this.run.colours;
    const blast = (this.state.t - this.replay.lostAt[uav.row]) / (this.replay.end / 35);
    if (blast < 1) {
      view.pen(lost, 0.35 * (1 - blast));
      view.circle(uav, radius * (1.2 + 2.5 * blast), "fill");
    }
    view.pen(lost, uav.believedLost ? 0.5 : 1, Math.max(radius / 5, 1));
    view.shape(uav, CROSS, 0.5 * radius, "stroke");
    if (!uav.believedLost) this.drawMisjudged(uav, radius);
  }

  /** The mark of a UAV that the station is wrong about, either way. */
  drawMisjudged(uav, radius) {
    this.view.pen(this.run.colours.lost, 0.9, 1, radius > 5 ? [3, 3] : []);
    this.view.circle(uav, 1.35 * radius, "stroke");
  }

  drawRange(uav) {
    const { view } = this;
    const radius = this.run.ranges[uav.row] * view.scale;
    view.pen(this.colour(uav), 0.07);
    view.circle(uav, radius, "fill");
    view.pen(this.colour(uav), 0.5);
    view.circle(uav, radius, "stroke");
  }

  describe(uav) {
    const lines = [`UAV ${uav.id}`, this.replay.place(uav)];
    if (!uav.alive) {
      const belief = uav.believedLost ? "knows" : "does not know yet";
      return [...lines, `Lost at ${seconds(this.replay.lostAt[uav.row])}; the station ${belief}`];
    }
    if (uav.cluster < 0) return [...lines, "Has left the mesh to be a relay"];
    lines.push(`In a cluster of ${this.state.uavs.filter((other) => other.cluster === uav.cluster).length}`);
    if (this.run.hasFiles) lines.push(`Holds ${Math.floor(100 * uav.progress)}% of the data`);
    if (uav.believedLost) lines.push("The station wrongly holds it lost");
    return lines;
  }

  showStatus(living) {
    const clusters = new Set(living.map((uav) => uav.cluster)).size;
    const unnoticed = this.state.uavs.filter((uav) => !uav.alive && !uav.believedLost).length;
    const complete = living.filter((uav) => uav.progress >= 1).length;
    const pills = [pill(living.length ? "info" : "bad", `${number(living.length)} flying`)];
    if (clusters) pills.push(clusters > 1 ? pill("notice", `split in ${clusters}`) : pill("good", "connected"));
    if (unnoticed) pills.push(pill("bad", `${number(unnoticed)} lost, not yet noticed`));
    if (this.run.hasFiles && living.length) {
      pills.push(pill(complete === living.length ? "good" : "info", `${number(complete)} with all the data`));
    }
    byId("status").replaceChildren(...pills);
  }
}
