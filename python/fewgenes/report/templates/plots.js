// The report's plots. Names reach the page only through textContent or, for Plotly, through `inert`.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const plots = (() => {
  const INK = "#1b1f24";
  const GREY = "#8c8c8c";
  const TURN_SECONDS = 9;
  const hasWebGL = () => (hasWebGL.known ??= Boolean(document.createElement("canvas").getContext("webgl")));
  let turning = 0;

  // Plotly reads tags and entities in its labels.
  const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

  function settings(filename, format) {
    const modeBarButtons = [["toImage"]];
    return { responsive: true, displaylogo: false, modeBarButtons, toImageButtonOptions: { filename, format, scale: 2 } };
  }

  function layout(more) {
    const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: INK };
    const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false, itemsizing: "constant" };
    return { font, legend, margin: { l: 56, r: 12, t: 30, b: 44 }, hovermode: "closest", ...more };
  }

  function axis(name, more) {
    const lines = { showline: true, linecolor: INK, ticks: "outside", showgrid: false, zeroline: false };
    return { title: { text: inert(name), standoff: 8 }, automargin: true, ...lines, ...more };
  }

  function valuesOf(gene) {
    gene.values ??= Array.from(
      new Float32Array(Uint8Array.from(atob(gene.shares), (letter) => letter.charCodeAt(0)).buffer),
      (share) => gene.low + share * gene.span,
    );
    return gene.values;
  }

  function rangeOf(gene) {
    const pad = 0.06 * (gene.span || Math.max(Math.abs(gene.low), 1));
    return [gene.low - pad, gene.low + gene.span + pad];
  }

  // A trace for each class, the rarer on top, and one of rings round the missed samples.
  function samples(panel, columns) {
    const isDeep = columns.length === 3;
    const everyone = data.sides.map((_, at) => at);
    const size = (everyone.length > 400 ? 5 : 9) * (isDeep ? 0.55 : 1);
    const trace = (members, name, marker) => ({
      type: isDeep ? "scatter3d" : "scatter",
      mode: "markers",
      name,
      marker,
      hoverinfo: "text",
      text: members.map((at) => inert(data.samples[at])),
      ...Object.fromEntries(columns.map((column, at) => ["xyz"[at], members.map((sample) => column[sample])])),
    });
    const symbols = ["circle", isDeep ? "diamond" : "triangle-up"];
    const traces = (data.classSizes[0] < data.classSizes[1] ? [1, 0] : [0, 1]).map((side) =>
      trace(
        everyone.filter((at) => data.sides[at] === side),
        `${inert(data.classes[side])} (n = ${data.classSizes[side].toLocaleString("en")})`,
        { color: data.colours.classes[side], symbol: symbols[side], size: size * (side ? (isDeep ? 0.8 : 1.2) : 1), opacity: 0.85 },
      ),
    );
    const ring = { symbol: "circle-open", color: INK, size: 2 * size, opacity: panel.missed?.length > 50 ? 0.3 : 1 };
    return panel.missed?.length ? [...traces, trace(panel.missed, "Missed", ring)] : traces;
  }

  // The corners of a piece of the plane `score = level` that spans the box, for Plotly to clip.
  function sheet(panel, ranges, level) {
    const pull = panel.weights.map((weight, at) => Math.abs(weight) * (ranges[at][1] - ranges[at][0]));
    const solved = pull.indexOf(Math.max(...pull));
    const ends = ranges.length === 2 ? [[0], [1]] : [[0, 0], [1, 0], [1, 1], [0, 1]];
    return ends.map((choice) => {
      const point = ranges.map((range, at) => (at === solved ? 0 : range[choice[at - (at > solved)]]));
      point[solved] = (level - panel.intercept - dot(panel.weights, point)) / panel.weights[solved];
      return point;
    });
  }

  function boundary(line, band) {
    const path = (points) => ({ x: points.map((p) => p[0]), y: points.map((p) => p[1]), mode: "lines", hoverinfo: "skip" });
    return [
      { ...path(band), name: "Margin", fill: "toself", fillcolor: "rgba(140,140,140,0.22)", line: { width: 0 }, legendrank: 2000 },
      { ...path(line), showlegend: false, line: { color: INK, width: 1.2 } },
    ];
  }

  function strips(panel, heights, threshold, reach, name) {
    // Steps of the golden ratio set samples of similar height apart.
    const places = [];
    const placed = [0, 0];
    for (const at of heights.map((_, at) => at).sort((a, b) => heights[a] - heights[b])) {
      places[at] = data.sides[at] + 0.6 * (((0.5 + 0.618034 * placed[data.sides[at]]++) % 1) - 0.5);
    }
    const across = (height) => [[-1, height], [2, height]];
    const band = [...across(threshold - reach), ...across(threshold + reach).reverse()];
    const xaxis = axis("", { range: [-0.6, 1.6], tickvals: [0, 1], ticktext: data.classes.map(inert), ticks: "" });
    return [[...boundary(across(threshold), band), ...samples(panel, [places, heights])], { xaxis, yaxis: axis(name) }];
  }

  function pair(panel, genes) {
    const ranges = genes.map(rangeOf);
    const band = [...sheet(panel, ranges, -panel.margin), ...sheet(panel, ranges, panel.margin).reverse()];
    const [xaxis, yaxis] = genes.map((gene, at) => axis(clipped(gene.name, 50), { range: ranges[at] }));
    return [[...boundary(sheet(panel, ranges, 0), band), ...samples(panel, genes.map(valuesOf))], { xaxis, yaxis }];
  }

  const eyeAt = ([up, round]) => [Math.cos(up) * Math.cos(round), Math.cos(up) * Math.sin(round), Math.sin(up)];
  const camera = (angles) => Object.fromEntries(eyeAt(angles).map((part, at) => ["xyz"[at], 2.25 * part]));

  // The angles of a camera that looks nearly along the plane, and so sees the gap.
  function viewAlong(normal) {
    const views = [0.3, 0.15, 0.5].flatMap((up) => Array.from({ length: 72 }, (_, step) => [up, (step * Math.PI) / 36]));
    const fault = (view) =>
      Math.abs(Math.abs(dot(normal, eyeAt(view))) / Math.hypot(...normal) - 0.13) + 0.1 * Math.cos(2 * view[1]) ** 2 + 0.2 * Math.abs(view[0] - 0.3);
    return views.reduce((best, view) => (fault(view) < fault(best) ? view : best));
  }

  function triple(panel, genes) {
    const ranges = genes.map(rangeOf);
    const corners = sheet(panel, ranges, 0);
    const [x, y, z] = [0, 1, 2].map((at) => corners.map((corner) => corner[at]));
    const faces = { i: [0, 0], j: [1, 2], k: [2, 3] };
    const plane = { type: "mesh3d", x, y, z, ...faces, color: GREY, opacity: 0.4, hoverinfo: "skip", lighting: { ambient: 1, diffuse: 0, specular: 0 } };
    const [xaxis, yaxis, zaxis] = genes.map((gene, at) => ({
      title: { text: inert(clipped(gene.name, 28)), font: { size: 12 } },
      tickfont: { size: 10 },
      range: ranges[at],
      nticks: 6,
      zeroline: false,
      showspikes: false,
      gridcolor: "#d8dee4",
    }));
    const view = viewAlong(panel.weights.map((weight, at) => weight * (ranges[at][1] - ranges[at][0])));
    const scene = { xaxis, yaxis, zaxis, aspectmode: "cube", camera: { eye: camera(view), center: { x: 0, y: 0, z: -0.12 } } };
    return [[...samples(panel, genes.map(valuesOf)), plane], { scene, margin: { l: 0, r: 0, t: 30, b: 0 } }, view];
  }

  // One slow turn, which ends where it began. A hand on the plot stops it.
  function turn(holder, [up, round]) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const began = performance.now();
    const step = () => {
      const share = Math.min((performance.now() - began) / (1000 * TURN_SECONDS), 1);
      Plotly.relayout(holder, { "scene.camera.eye": camera([up, round + Math.PI * (1 - Math.cos(Math.PI * share))]) });
      if (share < 1) turning = requestAnimationFrame(step);
    };
    turning = requestAnimationFrame(step);
    holder.addEventListener("pointerdown", () => cancelAnimationFrame(turning), { once: true, capture: true });
  }

  function canShowGenes(panel) {
    return panel.genes.length < 3 || (panel.genes.length === 3 && hasWebGL());
  }

  function figureOf(panel, showsGenes) {
    const genes = panel.genes.map((at) => data.genes[at]);
    const columns = genes.map(valuesOf);
    if (!showsGenes) {
      const scores = data.sides.map((_, at) => panel.intercept + dot(panel.weights, columns.map((column) => column[at])));
      return strips(panel, scores, 0, panel.margin, "Score");
    }
    if (genes.length > 1) return genes.length === 2 ? pair(panel, genes) : triple(panel, genes);
    const [weight] = panel.weights;
    return strips(panel, columns[0], -panel.intercept / weight, panel.margin / Math.abs(weight), clipped(genes[0].name, 50));
  }

  function drawPanel(holder, panel, showsGenes) {
    cancelAnimationFrame(turning);
    const [traces, axes, view] = figureOf(panel, showsGenes);
    // `react` keeps the one WebGL context, of which a page may have only a few.
    Plotly.react(holder, traces, layout(axes), { ...settings(`panel-${panel.row}`, view ? "png" : "svg"), scrollZoom: false });
    if (view) turn(holder, view);
  }

  function drawHistogram(holder, bars) {
    const trace = (y, color) => ({ type: "bar", x: bars.centres, y, width: 0.9 * bars.width, marker: { color }, hoverinfo: "y" });
    const places = [bars.real, ...bars.centres, ...bars.ticks.map((tick) => tick[0])];
    const range = [Math.min(...places) - bars.width, Math.max(...places) + bars.width];
    const side = bars.real > (range[0] + range[1]) / 2 ? "right" : "left";
    const real = { color: data.colours.real };
    const figure = layout({
      barmode: "stack",
      showlegend: false,
      dragmode: false,
      margin: { l: 56, r: 12, t: 22, b: 44 },
      xaxis: axis(bars.x_name, { range, tickvals: bars.ticks.map((tick) => tick[0]), ticktext: bars.ticks.map((tick) => tick[1]) }),
      yaxis: axis(bars.y_name, { nticks: 5, rangemode: "tozero" }),
      shapes: [{ type: "line", x0: bars.real, x1: bars.real, yref: "paper", y0: 0, y1: 1.1, line: { ...real, width: 2 } }],
      annotations: [{ text: `<b>${bars.real_name}</b>`, x: bars.real, xanchor: side, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: real, borderpad: 2 }],
    });
    Plotly.newPlot(holder, [trace(bars.as_good, data.colours.asGood), trace(bars.worse, data.colours.worse)], figure, settings("null", "svg"));
  }

  for (const bars of data.histograms) {
    const [figure, holder] = [element("figure"), element("div", "", "plot")];
    figure.append(element("h3", bars.title), element("p", bars.subtitle, "small"), holder);
    document.getElementById("histograms").append(figure);
    // Once the grid has all its cells, and so its final widths.
    queueMicrotask(() => drawHistogram(holder, bars));
  }

  return { canShowGenes, drawPanel };
})();
