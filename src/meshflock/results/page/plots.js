// The plots against time. Plotly reads markup in its labels, so none of them holds users' text.

const PLOT_MARGIN = { l: 50, r: 24, t: 34, b: 34 };

/** Draw the plots that the run has data for. Returns the function that moves their cursors to a time. */
function drawPlots(run) {
  const { series, scores } = run;
  const end = series.t.at(-1) || 1;
  const [accent, notice, lost, quiet, rule] = ["accent", "notice", "lost", "quiet", "line"].map(themeColour);
  const trace = (name, x, y, color, line) => ({
    name,
    x,
    y,
    mode: x.length > 1 ? "lines" : "markers",
    line: { color, width: 2, ...line },
  });
  const steps = (name, y, color, dash) => trace(name, series.t, y, color, { shape: "hv", dash });
  const shares = { range: [0, 1.04], tickformat: ".0%", hoverformat: ".1%" };
  const counts = (values) => {
    const most = Math.max(...values, 2);
    return { range: [0, 1.08 * most], ...(most < 8 && { dtick: 1 }) };
  };
  const strikes = run.milestones.filter(({ kind }) => kind === "strike");
  const cursors = [];

  function plot(title, traces, yaxis) {
    const [area, cursor] = [element("div", ""), element("i", "")];
    Object.assign(cursor.style, { top: `${PLOT_MARGIN.t}px`, bottom: `${PLOT_MARGIN.b}px` });
    cursors.push(cursor);
    byId("plots").append(element("div", "card", element("h2", "", title), element("div", "plot", area, cursor)));
    const axis = { gridcolor: rule, zerolinecolor: rule, fixedrange: true };
    const strikeLine = { color: lost, width: 1, dash: "dot" };
    const layout = {
      margin: { ...PLOT_MARGIN, pad: 4, autoexpand: false },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { color: quiet, size: 11, family: getComputedStyle(area).fontFamily },
      showlegend: true,
      legend: { orientation: "h", x: -0.1, y: 1.02, yanchor: "bottom" },
      hovermode: "x unified",
      hoverlabel: { bgcolor: themeColour("page"), bordercolor: rule },
      xaxis: { ...axis, range: [0, end], ticksuffix: " s", nticks: 6, showgrid: false },
      yaxis: { ...axis, ...yaxis },
      shapes: strikes.map(({ t }) => ({ type: "line", x0: t, x1: t, yref: "paper", y0: 0, y1: 1, line: strikeLine })),
    };
    // Drawn once all the cards are in place, as each one narrows the others.
    queueMicrotask(() => Plotly.newPlot(area, traces, layout, { displayModeBar: false, responsive: true }));
  }

  if (run.hasFiles) {
    const mean = trace("mean", series.t, series.meanProgress, accent);
    plot("Data held by the survivors", [mean, trace("least", series.t, series.leastProgress, notice)], shares);
  }
  plot("Clusters", [steps("of living UAVs", series.clusters, accent)], counts(series.clusters));
  const losses = [...series.destroyed, ...series.believedLost];
  if (losses.some(Boolean)) {
    const believed = steps("as believed", series.believedLost, notice, "dash");
    plot("UAVs lost", [steps("truly", series.destroyed, lost), believed], counts(losses));
  }
  if (scores.t.length) {
    const mean = trace("mean model", scores.t, scores.mean, accent);
    plot("Test accuracy", [mean, trace("worst device", scores.t, scores.worst, notice)], shares);
  }
  return (t) => {
    const left = `calc(${PLOT_MARGIN.l}px + (100% - ${PLOT_MARGIN.l + PLOT_MARGIN.r}px) * ${t / end})`;
    for (const cursor of cursors) cursor.style.left = left;
  };
}
