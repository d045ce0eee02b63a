// Draws each panel from the JSON beside it, and again when its width changes or the page is printed.
"use strict";

const PRINT_WIDTH = { alone: 680, several: 332 };
const TOUCH = matchMedia("(pointer: coarse)").matches;
const AXIS = {
  automargin: true,
  fixedrange: TOUCH, // a finger should scroll the page, not zoom a chart
  gridcolor: "#e4e7eb",
  linecolor: "#5b6573",
  showline: true,
  zeroline: false,
  title: { standoff: 8, font: { size: 12 } },
};
const TEMPLATE = {
  layout: {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1b2430" },
    margin: { l: 8, r: 16, t: 8, b: 8 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#5b6573", align: "left", font: { color: "#1b2430" } },
    showlegend: false,
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
// Plotly's default buttons include one that uploads the chart, so the ones to show are named.
const CONFIG = {
  displaylogo: false,
  displayModeBar: TOUCH ? false : "hover",
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
  showTips: false,
  typesetMath: false,
};

const plots = [...document.querySelectorAll(".plot")];
let printing = false;

function draw(plot, width) {
  if (plot.layout?.width === width || width < 10) return;
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  Plotly.react(plot, data, { ...layout, width, template: TEMPLATE }, CONFIG).then(() => {
    plot.dataset.drawn = width;
  });
}

// One panel at a time, so that the answer can be read while the rest is drawn.
function fit(plot) {
  setTimeout(() => printing || draw(plot, plot.clientWidth));
}

const watcher = new ResizeObserver((entries) => entries.forEach((entry) => fit(entry.target)));
plots.forEach((plot) => watcher.observe(plot));

addEventListener("beforeprint", () => {
  printing = true;
  plots.forEach((plot) => draw(plot, PRINT_WIDTH[plot.closest(".several") ? "several" : "alone"]));
});
addEventListener("afterprint", () => {
  printing = false;
  plots.forEach(fit);
});
