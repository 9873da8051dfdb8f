// The relays and their ground devices: enlarged on a canvas of their own, and outlined on the swarm's map.

const RELAY_TRAIL_S = 12;

class Patch {
  constructor(replay) {
    const { run } = replay;
    Object.assign(this, { replay, run, state: replay.at(0) });
    this.devices = run.devices.map((place, index) => ({ ...asPoint(place), name: `Device ${run.deviceIds[index]}` }));
    const trackOf = (row) => run.times.map((_, frame) => asPoint(replay.position(frame, row)));
    this.tracks = new Map(replay.at(run.times.at(-1)).relays.map(({ row }) => [row, trackOf(row)]));
    const bounds = boundsOf([...this.devices, ...this.state.relays.flatMap(({ row }) => this.tracks.get(row))], 10);
    this.outline = [...SQUARE, SQUARE[0]].map(([x, y]) => ({
      x: bounds.x + 0.58 * x * bounds.width,
      y: bounds.y + 0.58 * y * bounds.height,
    }));
    this.view = new View(byId("patch"), bounds, 0.72, () => this.show(this.state));
    this.updateTooltip = tooltipOn(byId("patch"), (left, top) => {
      const relays = this.state.relays.map((relay) => ({ ...relay, name: `Relay ${relay.id}` }));
      const pointed = this.view.pointedAt([...relays, ...this.devices], left, top);
      return pointed && [pointed.name, replay.place(pointed)];
    });
  }

  show(state) {
    this.state = state;
    const { view, run } = this;
    view.paint(() => {
      this.updateTooltip();
      for (const relay of state.relays) this.drawTrail(relay, state);
      this.drawContent(view, state.relays, 3);
    });
    const { t, mean, worst } = run.scores;
    const round = indexAt(t, state.t);
    byId("patch-status").textContent =
      round < 0 ? "No round of learning yet" : `Mean model ${percent(mean[round])} · worst device ${percent(worst[round])}`;
  }

  drawTrail(relay, state) {
    const { view, run } = this;
    const flown = [...this.tracks.get(relay.row).slice(0, state.frame + 1), relay];
    view.pen(run.colours.relay, 0.1);
    view.line(flown);
    for (let frame = indexAt(run.times, state.t - RELAY_TRAIL_S) + 1; frame <= state.frame; frame++) {
      view.pen(run.colours.relay, 0.8 * (1 - (state.t - run.times[frame]) / RELAY_TRAIL_S), 1.5);
      view.line(flown.slice(frame, frame + 2));
    }
  }

  drawOverview(view, state) {
    const width = view.left(this.outline[1]) - view.left(this.outline[0]);
    view.pen(this.run.colours.device, 0.4);
    view.line(this.outline);
    this.drawContent(view, state.relays, Math.min(Math.max(width / 80, 1), 3));
    view.pen(this.run.colours.device, 0.7);
    view.label(this.outline[0], "devices", 0, 13);
  }

  drawContent(view, relays, size) {
    const { colours, walls } = this.run;
    view.pen(colours.wall, 0.85, size);
    for (const wall of walls) view.line([asPoint(wall), asPoint(wall.slice(2))]);
    view.pen(colours.device);
    for (const device of this.devices) view.shape(device, SQUARE, size, "fill");
    for (const relay of relays) {
      view.pen(relay.alive ? colours.relay : colours.lost, 1, 2);
      view.shape(relay, relay.alive ? TRIANGLE : CROSS, 3 + size, relay.alive ? "fill" : "stroke");
    }
  }
}
