// Drawing the figures with plotly.js, for the screen and for print.

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px system-ui" });

// Name the points in their order, unless a name would touch an earlier one. Linked points get both names or none.
function label(element) {
  const traces = element.data.filter((trace) => trace.meta?.labels);
  const { width, height } = element.querySelector(".nsewdrag").getBoundingClientRect();
  const share = (value, { range: [low, high] }) => (value - low) / (high - low);
  const texts = traces.map((trace) => trace.x.map(() => ""));
  const taken = [];
  const touches = (a, b) => Math.abs(a.x - b.x) < a.half + b.half + 10 && Math.abs(a.y - b.y) < 19;
  const areLinked = element.data.length > traces.length;
  for (let at = 0; at < Math.max(...texts.map((side) => side.length)); at++) {
    const boxes = traces.flatMap((trace, side) => {
      const text = trace.meta.labels[at];
      const x = width * share(trace.x[at], element.layout.xaxis);
      const y = height * share(trace.y[at], element.layout.yaxis);
      if (!(x >= 0 && x <= width && y >= 0 && y <= height)) return [];
      const lift = trace.textposition.startsWith("top") ? 12 : -12;
      return [{ side, text, x, y: y + lift, half: ruler.measureText(text).width / 2 }];
    });
    for (const group of areLinked ? [boxes] : boxes.map((box) => [box])) {
      if (group.some((box) => taken.some((other) => touches(box, other)))) continue;
      if (group.length > 1 && touches(group[0], group[1])) continue;
      taken.push(...group);
      for (const { side, text } of group) texts[side][at] = text;
    }
  }
  return Plotly.restyle(element, { text: texts }, traces.map((trace) => element.data.indexOf(trace)));
}

// Plotly takes longer to load than all the rest, so the page does not wait for it.
let plotly;
const loadPlotly = () =>
  (plotly ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: "plotly.min.js", onload })),
  ));

async function draw(element) {
  const { data, layout } = embedded(element);
  const zoom = layout.dragmode === "zoom";
  if (zoom && matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // to scroll past it
  const buttons = zoom ? [["toImage", "zoom2d", "pan2d", "resetScale2d"]] : [["toImage"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  await Plotly.newPlot(element, data, layout, config);
  if (data.some((trace) => trace.meta?.labels)) {
    element.on("plotly_relayout", () => label(element));
    await label(element);
  }
  element.classList.add("drawn");
}

// Figures are drawn as they come near the screen, so a long page opens at once.
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      setTimeout(() => loadPlotly().then(() => draw(target)));
    }
  },
  { rootMargin: "200px" },
);
all(".plot").forEach((plot) => watcher.observe(plot));

// Printing waits for nothing, so plotly is fetched once the page is at rest, and every figure is
// drawn at the paper's width in the instant before.
if (document.querySelector(".plot")) addEventListener("load", () => setTimeout(loadPlotly, 500));
for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    document.body.classList.toggle("printing", event === "beforeprint");
    if (window.Plotly) all(".plot").filter((plot) => plot.offsetParent).forEach(draw);
  });
}
