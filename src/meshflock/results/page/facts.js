// What the summary says: the verdict, the key figures, the radio's losses and the tables.

const CHANNELS = { mesh: "Air-to-air mesh", ground: "Air-to-ground control", learning: "Relay and devices" };
const OUTCOMES = {
  decoded: ["Decoded", "good", "The frame arrived"],
  out_of_range: ["Out of range", "", "Too weak even with no other sender"],
  interference: ["Interference", "notice", "Drowned by other senders"],
  deaf: ["Busy sending", "notice", "The node was sending, so could not listen"],
  random_loss: ["Random loss", "notice", "Dropped by the scenario's loss rate"],
  destroyed: ["Destroyed", "", "The node had been destroyed"],
  outage: ["Radio down", "bad", "The node's radio was down in one of the scenario's faults"],
  late: ["Late", "bad", "The computer fell behind the wall clock, and the frame missed its phase"],
};
const FILE_TONES = { delivered: "good", undelivered: "notice", lost: "bad" };

function showVerdict(run, summary) {
  document.title = `${run.name} · meshflock report`;
  byId("name").append(run.name);
  byId("verdict").append(summary.ok ? "Every goal met" : "Goal missed");
  byId("verdict").className = summary.ok ? "good" : "bad";
  byId("reasons").append(...summary.reasons.map((reason) => element("li", "", reason)));
  const setting = [
    counted(run.uavs, "UAV"),
    `${metres(run.range)} range`,
    `${percent(run.loss)} random frame loss`,
    `${summary.backend} back end`,
    `seed ${summary.seed}`,
  ];
  byId("setting").append(setting.join(" · "));
}

function showFigures(run, { heal, disseminate, relay, believed_lost, duration_s, wall_s }) {
  function figure(label, value, note, tone = "") {
    const parts = [element("dt", "", label), element("dd", "value", value), element("dd", "quiet", note)];
    byId("figures").append(element("div", `card ${tone}`, ...parts));
  }
  const losses = `${number(heal.destroyed.length)} lost, ${number(believed_lost.length)} believed lost`;
  figure("Survivors", `${number(heal.survivors)} of ${number(run.uavs)}`, losses, heal.survivors ? "" : "bad");
  const network = ["Gone", "Connected"][heal.clusters] ?? counted(heal.clusters, "cluster");
  const split = heal.split_s ? `split for ${seconds(heal.split_s)}` : "no time spent split";
  figure("Network", network, split, heal.clusters === 1 ? "good" : "bad");
  if (disseminate?.files.length) {
    const { files, finished_s } = disseminate;
    const delivered = files.filter(({ status }) => status === "delivered");
    const whole = delivered.length === files.length;
    const note = whole ? `to all by ${seconds(finished_s)}` : `${files.length - delivered.length} did not reach all`;
    figure("Files delivered", `${number(delivered.length)} of ${number(files.length)}`, note, whole ? "good" : "bad");
  }
  if (relay) figure("Model accuracy", percent(relay.accuracy), `worst device ${percent(relay.worst_device_accuracy)}`);
  if (heal.closest_approach_m !== null) {
    const tone = heal.closest_approach_m < run.separation - 1e-6 ? "bad" : "";
    figure("Closest approach", metres(heal.closest_approach_m), `separation ${metres(run.separation)}`, tone);
  }
  figure("Mission time", seconds(duration_s), `computed in ${seconds(wall_s)}`);
}

function showChannels(radio) {
  for (const [name, { frames_sent, bytes_sent, receptions }] of Object.entries(radio)) {
    if (!frames_sent) continue;
    // In a large swarm these two would swamp the rest.
    const { out_of_range, destroyed, ...inReach } = receptions;
    const total = Object.values(inReach).reduce((sum, count) => sum + count, 0) || 1;
    const cells = Object.entries({ ...inReach, out_of_range, destroyed }).flatMap(([outcome, count]) => {
      const [label, tone, title] = OUTCOMES[outcome];
      const share = outcome in inReach ? count / total : null;
      const fill = element("i", "");
      fill.style.width = `${100 * share}%`;
      return [
        Object.assign(element("span", "", label), { title }),
        share === null ? element("span", "") : element("span", `bar ${tone}`, fill),
        element("span", "number quiet", number(count)),
        element("span", "number", percent(share)),
      ];
    });
    const sent = element("p", "quiet", `${counted(frames_sent, "frame")} sent, ${bytes(bytes_sent)}`);
    const heading = element("h2", "", CHANNELS[name]);
    byId("channels").append(element("div", "card", heading, sent, element("div", "outcomes", ...cells)));
  }
  byId("channels").parentElement.hidden = !byId("channels").children.length;
}

/** Fill a section with a note and a table, or hide it. A column is [heading, class, item => content]. */
function showTable(section, note, items, columns) {
  section.hidden = !items.length;
  const head = element("tr", "", ...columns.map(([heading, kind]) => element("th", kind, heading)));
  const body = element("tbody", "");
  for (const item of items) {
    body.append(element("tr", "", ...columns.map(([, kind, content]) => element("td", kind, content(item)))));
  }
  const table = element("table", "", element("thead", "", head), body);
  section.append(element("p", "quiet", note), element("div", "card table", table));
}

function idList(ids) {
  const all = ids.join(", ") || NONE;
  return ids.length > 12 ? element("details", "", element("summary", "", counted(ids.length, "UAV")), all) : all;
}

function flightOutcome({ stopped_s, connected, repaired }) {
  const planned = connected ? pill("good", "connects") : pill("bad", "leaves a split");
  const outcome = stopped_s === null ? planned : pill("notice", `stopped at ${seconds(stopped_s)}`);
  return element("span", "", outcome, " ", repaired ? pill("notice", "repaired") : "");
}

function showFlights({ flights }) {
  const note = "Orders that the station started. No plan's longest flight can be shorter than the lower bound.";
  showTable(byId("flights"), note, flights, [
    ["Order", "", (flight) => flight.epoch],
    ["Start", "number", (flight) => seconds(flight.start_s)],
    ["Plan", "", flightOutcome],
    ["Planner", "", (flight) => flight.method],
    ["Movers", "number", (flight) => number(flight.movers)],
    ["Longest flight", "number", (flight) => metres(flight.longest_flight_m)],
    ["Lower bound", "number", (flight) => metres(flight.lower_bound_m)],
    ["All flights", "number", (flight) => metres(flight.total_flight_m)],
    ["Weights sent", "number", (flight) => (flight.weights_bytes ? bytes(flight.weights_bytes) : NONE)],
    ["Lost", "text", (flight) => idList(flight.lost)],
    ["Pinned", "text", (flight) => idList(flight.pinned)],
  ]);
}

function showFiles({ disseminate, heal }) {
  const { files = [], method, hash_failures = 0 } = disseminate ?? {};
  const size = bytes(files.reduce((sum, file) => sum + file.bytes, 0));
  const note = `${counted(files.length, "file")}, ${size}, spread by ${method}; ${counted(hash_failures, "hash failure")}.`;
  const troubleFirst = files.toSorted((a, b) => (a.status === "delivered") - (b.status === "delivered"));
  showTable(byId("files"), note, troubleFirst, [
    ["Name", "text", (file) => file.name],
    ["Status", "", (file) => pill(FILE_TONES[file.status], file.status)],
    ["Size", "number", (file) => bytes(file.bytes)],
    ["Survivors with it", "number", (file) => `${number(file.survivors_with_it)} of ${number(heal.survivors)}`],
    ["Delivered at", "number", (file) => seconds(file.delivered_s)],
  ]);
}
