const [run, summary] = ["run", "summary"].map((id) => JSON.parse(byId(id).text));

const { clusters, ...colours } = run.colours;
for (const [name, colour] of Object.entries({ ...colours, accent: clusters[0] })) {
  document.documentElement.style.setProperty(`--${name}`, colour);
}

showVerdict(run, summary);
showFigures(run, summary);
showChannels(summary.radio);
showFlights(summary.heal);
showFiles(summary);

const moveCursors = drawPlots(run);
const replay = await Replay.load(run);
const patch = run.ids.length > run.uavs ? new Patch(replay) : null;
byId("patch-card").hidden = !patch;
const map = new SwarmMap(replay, patch);
new Player(replay.end, run.milestones, (t) => {
  const state = replay.at(t);
  map.show(state);
  patch?.show(state);
  moveCursors(t);
});
