// The replay's clock, and what sets it: the play button, the scrubber and the timeline.

const SPEEDS = [0.5, 1, 2, 5, 10, 20, 50, 100, 500];
const FIRST_SHOWING_S = 40;
const MILESTONE_TONES = {
  strike: "bad",
  verdict: "notice",
  stop: "notice",
  warning: "notice",
  healed: "good",
  spread: "good",
  learned: "good",
};

class Player {
  /** `show(t)` is called whenever the time changes. */
  constructor(end, milestones, show) {
    Object.assign(this, { end, show, t: 0, request: null, times: milestones.map(({ t }) => t) });
    byId("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed)));
    byId("speed").value = SPEEDS.find((speed) => speed >= 1 && end / speed <= FIRST_SHOWING_S) ?? SPEEDS.at(-1);
    byId("play").onclick = () => (this.request ? this.pause() : this.play());
    byId("play").disabled = byId("scrubber").disabled = !end;
    byId("scrubber").max = end;
    byId("scrubber").oninput = (event) => this.jump(event.target.valueAsNumber);
    this.entries = milestones.map((milestone) => this.addMilestone(milestone));
    this.seek(0);
    if (end && !matchMedia("(prefers-reduced-motion: reduce)").matches) this.play();
  }

  addMilestone({ t, kind, text }) {
    const tone = MILESTONE_TONES[kind] ?? "info";
    const mark = Object.assign(element("button", tone), { title: text, tabIndex: -1 });
    mark.style.left = `${(100 * t) / (this.end || 1)}%`;
    const entry = element("button", tone, element("time", "", seconds(t)), element("i", ""), element("span", "", text));
    mark.onclick = entry.onclick = () => this.jump(t);
    byId("marks").append(mark);
    byId("timeline").append(element("li", "", entry));
    return entry;
  }

  play() {
    if (this.t >= this.end) this.seek(0);
    byId("play").ariaLabel = "Pause";
    let last = null;
    const step = (now) => {
      // A tab that comes back from the background resumes where it was.
      const elapsed = Math.min((now - (last ?? now)) / 1000, 0.25);
      last = now;
      this.seek(this.t + elapsed * byId("speed").value);
      if (this.t < this.end) this.request = requestAnimationFrame(step);
      else this.pause();
    };
    this.request = requestAnimationFrame(step);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    byId("play").ariaLabel = "Play";
  }

  jump(t) {
    this.pause();
    this.seek(t);
  }

  seek(t) {
    this.t = byId("scrubber").value = Math.min(t, this.end);
    const total = this.end.toFixed(1);
    // Padded with digit-wide spaces, so that the scrubber keeps its length.
    byId("clock").textContent = `${this.t.toFixed(1).padStart(total.length, "\u2007")} / ${total} s`;
    this.highlight(indexAt(this.times, t));
    this.show(this.t);
  }

  highlight(latest) {
    if (latest === this.latest) return;
    this.latest = latest;
    this.entries.forEach((entry, index) => {
      entry.classList.toggle("past", index <= latest);
      entry.classList.toggle("latest", index === latest);
    });
    const list = byId("timeline");
    if (list.matches(":hover")) return;
    list.scrollTo({ top: (this.entries[latest]?.offsetTop ?? 0) - list.clientHeight / 3, behavior: "smooth" });
  }
}
