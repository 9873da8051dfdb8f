// The recorded run, and the state of its vehicles at any time.

const MAX_LINKS = 6000;

async function unpack(text, Type) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

/** The index of the last of the sorted `times` that is not after `t`, or -1. */
const indexAt = (times, t) => times.findLastIndex((time) => time <= t);

class Replay {
  static async load(run) {
    const types = {
      positions: Float32Array,
      setpoints: Float32Array,
      alive: Uint8Array,
      believedLost: Uint8Array,
      cluster: Int16Array,
      percent: Uint8Array,
    };
    const arrays = {};
    for (const [name, Type] of Object.entries(types)) arrays[name] = await unpack(run[name], Type);
    return new Replay(run, arrays);
  }

  constructor(run, arrays) {
    this.run = run;
    this.arrays = arrays;
    this.count = run.ids.length;
    this.end = run.times.at(-1);
    this.lostAt = run.ids.map((_, row) => run.times.find((_, frame) => !arrays.alive[frame * this.count + row]));
    // A living UAV in no cluster has left the mesh to be a relay.
    this.sparedFrom = run.ids.slice(0, run.uavs).map((_, row) => {
      const cell = (frame) => frame * this.count + row;
      const frame = run.times.findIndex((_, at) => this.arrays.alive[cell(at)] && this.arrays.cluster[cell(at)] < 0);
      return frame < 0 ? Infinity : frame;
    });
    this.trails = run.ids.slice(0, run.uavs).map((_, row) => this.corners(row));
  }

  position(frame, row) {
    const start = 3 * (frame * this.count + row);
    return this.arrays.positions.subarray(start, start + 3);
  }

  /** Every vehicle at time `t`. Places and progress are interpolated; the rest is as in the last frame. */
  at(t) {
    const { times, ids } = this.run;
    const { setpoints, alive, believedLost, cluster, percent } = this.arrays;
    const frame = Math.max(indexAt(times, t), 0);
    const next = Math.min(frame + 1, times.length - 1);
    const share = next > frame ? (t - times[frame]) / (times[next] - times[frame]) : 0;
    const between = (from, to) => from + (to - from) * share;
    const vehicles = ids.map((id, row) => {
      const [from, to, cell] = [this.position(frame, row), this.position(next, row), frame * this.count + row];
      return {
        id,
        row,
        x: between(from[0], to[0]),
        y: between(from[1], to[1]),
        z: between(from[2], to[2]),
        target: { x: setpoints[3 * cell], y: setpoints[3 * cell + 1] },
        alive: alive[cell],
        believedLost: believedLost[cell],
        cluster: cluster[cell],
        progress: between(percent[cell], percent[next * this.count + row]) / 100,
      };
    });
    if (this.linked?.frame !== frame) this.linked = { frame, links: this.links(frame) };
    const { uavs } = this.run;
    const relays = vehicles.filter(({ row }) => row >= uavs || frame >= this.sparedFrom[row]);
    return { t, frame, uavs: vehicles.slice(0, uavs), relays, links: this.linked.links };
  }

  /** Pairs of rows in range of each other. Past MAX_LINKS, where no single one can be seen, an even share of them. */
  links(frame) {
    const living = [];
    for (let row = 0; row < this.run.uavs; row++) {
      const cluster = this.arrays.cluster[frame * this.count + row];
      const [x, y, z] = this.position(frame, row);
      // Single precision must not hide a link that is exactly at the range.
      if (cluster >= 0) living.push({ row, cluster, x, y, z, reach: this.run.ranges[row] * 1.0001 });
    }
    living.sort((a, b) => a.x - b.x);
    const links = [];
    living.forEach((a, index) => {
      for (let other = index + 1; other < living.length && living[other].x - a.x <= a.reach; other++) {
        const b = living[other];
        const squared = (a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2;
        if (a.cluster === b.cluster && squared <= Math.min(a.reach, b.reach) ** 2) links.push([a.row, b.row]);
      }
    });
    const stride = Math.ceil(links.length / MAX_LINKS);
    return links.filter((_, index) => index % stride === 0);
  }

  /** A UAV's path as the few points where it turns. */
  corners(row) {
    const tolerance = this.run.range / 100;
    const corners = [];
    this.run.times.forEach((_, frame) => {
      const [x, y] = this.position(frame, row);
      const [last, before] = [corners.at(-1), corners.at(-2)];
      if (last && Math.hypot(x - last.x, y - last.y) < tolerance) return;
      if (before) {
        const turn = Math.atan2(y - last.y, x - last.x) - Math.atan2(last.y - before.y, last.x - before.x);
        if (Math.cos(turn) > 0.995) corners.pop();
      }
      corners.push({ frame, x, y });
    });
    return corners;
  }

  /** A point in the scenario's own coordinates, as text. */
  place({ x, y, z }) {
    const [east, north] = this.run.origin;
    return `east ${metres(x + east)}, north ${metres(y + north)}, up ${metres(z)}`;
  }
}
