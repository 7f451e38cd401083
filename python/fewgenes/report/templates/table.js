// The table of panels: searching, sorting, and showing the chosen row.
"use strict";

(() => {
  if (!data.panels.length) return;
  const BATCH = 100; // rows are added as the reader scrolls
  const SIZE_NAMES = { 0: "All", 1: "Single", 2: "Pairs", 3: "Triples", 4: "Quadruples" };
  const byId = (id) => document.getElementById(id);
  const body = document.querySelector("#table tbody");
  const heads = [...document.querySelectorAll("#table th[data-key]")];
  const count = (number) => number.toLocaleString("en");
  const state = { size: 0, key: "row", sign: 1, view: "genes", chosen: null, matches: [] };

  for (const panel of data.panels) {
    const genes = panel.genes.map((at) => data.genes[at]);
    panel.size = genes.length;
    panel.names = genes.map((gene) => gene.name).join(", ");
    panel.words = genes.map((gene) => `${gene.name} ${gene.about}`).join(" ").toLowerCase();
  }

  const cellText = {
    genes: (panel) => panel.names,
    margin: (panel) => (panel.margin < 1e-3 ? panel.margin.toExponential(2) : panel.margin.toPrecision(4)),
    sensitivity: (panel) => panel.sensitivity.toFixed(2),
    specificity: (panel) => panel.specificity.toFixed(2),
    p: (panel) => panel.pText ?? "–",
  };

  function rowOf(panel) {
    const row = element("tr");
    for (const { key } of heads.map((head) => head.dataset)) {
      const cell = element("td", cellText[key]?.(panel) ?? panel[key], key === "p" && panel.p <= 0.05 ? "passes" : "");
      cell.dataset.key = key;
      row.append(cell);
    }
    row.setAttribute("aria-current", panel === state.chosen);
    row.onclick = () => choose(panel);
    return row;
  }

  function addRows(total) {
    body.append(...state.matches.slice(body.rows.length, total).map(rowOf));
  }

  function compare(a, b) {
    if (state.key === "genes") return state.sign * a.names.localeCompare(b.names, "en", { numeric: true });
    const [first, second] = [a[state.key], b[state.key]];
    // A panel with no p-value goes last either way.
    return (first === undefined) - (second === undefined) || state.sign * (first - second) || 0;
  }

  function refresh() {
    const words = byId("search").value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    state.matches = data.panels
      .filter((panel) => (!state.size || panel.size === state.size) && words.every((word) => panel.words.includes(word)))
      .sort(compare);
    body.replaceChildren();
    addRows(BATCH);
    byId("scroller").scrollTop = 0;
    const direction = state.sign > 0 ? "ascending" : "descending";
    for (const head of heads) head.setAttribute("aria-sort", head.dataset.key === state.key ? direction : "none");
    for (const button of byId("sizes").children) button.setAttribute("aria-pressed", +button.value === state.size);
    const [matched, held] = [state.matches.length, data.panels.length];
    byId("shown").textContent =
      `${matched < held ? `${count(matched)} of ` : ""}${count(held)} panel${held === 1 ? "" : "s"}. Choose a row to see its plot.` +
      (held < data.nListed ? ` This page holds the best of each size; the saved result has all ${count(data.nListed)}.` : "");
  }

  function choose(panel) {
    state.chosen = panel;
    const at = state.matches.indexOf(panel);
    addRows(at + 1);
    body.querySelector('[aria-current="true"]')?.setAttribute("aria-current", false);
    body.rows[at]?.setAttribute("aria-current", true);

    const showsGenes = state.view === "genes" && plots.canShowGenes(panel);
    const [genesButton, scoresButton] = byId("views").children;
    genesButton.disabled = !plots.canShowGenes(panel);
    genesButton.setAttribute("aria-pressed", showsGenes);
    scoresButton.setAttribute("aria-pressed", !showsGenes);
    byId("chosen").textContent = `Row ${panel.row}, on the training samples`;
    byId("rule").textContent = panel.rule;
    byId("about").replaceChildren(...captionOf(panel, showsGenes));
    plots.drawPanel(byId("plot"), panel, showsGenes);
  }

  function captionOf(panel, showsGenes) {
    const lines = panel.genes.map((at) => data.genes[at]).filter((gene) => gene.about).map((gene) => {
      const line = element("p", ` ${gene.about}`);
      line.prepend(element("b", gene.name));
      return line;
    });
    const total = data.classSizes[0] + data.classSizes[1];
    const remarks = [
      panel.errors && `It misses ${panel.missedNames}.`,
      data.sides.length < total && `The plot shows ${count(data.sides.length)} of the ${count(total)} samples.`,
      !showsGenes && `The score is the rule's left side minus its right; above 0 means ${data.classes[1]}.`,
      panel.size === 3 && showsGenes && "Drag the plot to turn it.",
      panel.size === 3 && !plots.canShowGenes(panel) && "The 3-D plot needs WebGL, which this browser lacks.",
    ];
    return [...lines, element("p", remarks.filter(Boolean).join(" "))];
  }

  function narrow() {
    refresh();
    if (state.matches.length && !state.matches.includes(state.chosen)) choose(state.matches[0]);
  }

  const sizes = [...new Set(data.panels.map((panel) => panel.size))];
  for (const size of sizes.length > 1 ? [0, ...sizes] : []) {
    const button = Object.assign(element("button", SIZE_NAMES[size]), { type: "button", value: size });
    button.onclick = () => {
      state.size = size;
      narrow();
    };
    byId("sizes").append(button);
  }
  if (sizes.length === 1) byId("sizes").style.display = "none";

  for (const head of heads) {
    head.onclick = () => {
      const { key } = head.dataset;
      const bestFirst = ["margin", "sensitivity", "specificity"].includes(key) ? -1 : 1;
      Object.assign(state, { key, sign: key === state.key ? -state.sign : bestFirst });
      refresh();
    };
  }
  for (const button of byId("views").children) {
    button.onclick = () => {
      state.view = button.dataset.view;
      choose(state.chosen);
    };
  }
  byId("search").oninput = narrow;
  byId("scroller").onscroll = ({ target }) => {
    if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) addRows(body.rows.length + BATCH);
  };
  byId("scroller").onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const at = state.matches.indexOf(state.chosen) + step;
    if (!state.matches[at]) return;
    event.preventDefault();
    choose(state.matches[at]);
    body.rows[at].scrollIntoView({ block: "nearest" });
  };

  // The page opens on the best panel, so on its size unless it heads the whole table.
  const best = data.panels.find((panel) => panel.row === data.bestRow) ?? data.panels[0];
  state.size = best === data.panels[0] ? 0 : best.size;
  refresh();
  choose(best);
})();
