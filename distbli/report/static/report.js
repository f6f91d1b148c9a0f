"use strict";
// Words reach the page through textContent only, so none is ever read as markup.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const embedded = (element) => JSON.parse(element.querySelector("script").textContent);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px system-ui" });

// Name the points of each index together, in their order, unless a name would touch an earlier one.
function label(element) {
  const traces = element.data.filter((trace) => trace.meta?.labels);
  const { width, height } = element.querySelector(".nsewdrag").getBoundingClientRect();
  const share = (value, { range: [low, high] }) => (value - low) / (high - low);
  const texts = traces.map((trace) => trace.x.map(() => ""));
  const taken = [];
  const touches = (a, b) => Math.abs(a.x - b.x) < a.half + b.half + 10 && Math.abs(a.y - b.y) < 19;
  for (let at = 0; at < Math.max(...texts.map((own) => own.length)); at++) {
    const boxes = traces.flatMap((trace, side) => {
      const text = trace.meta.labels[at];
      const x = width * share(trace.x[at], element.layout.xaxis);
      const y = height * share(trace.y[at], element.layout.yaxis);
      if (!(x >= 0 && x <= width && y >= 0 && y <= height)) return [];
      const lift = trace.textposition.startsWith("top") ? 12 : -12;
      return [{ side, text, x, y: y + lift, half: ruler.measureText(text).width / 2 }];
    });
    if (boxes.some((box) => taken.some((other) => touches(box, other)))) continue;
    if (boxes.length > 1 && touches(boxes[0], boxes[1])) continue;
    taken.push(...boxes);
    for (const { side, text } of boxes) texts[side][at] = text;
  }
  return Plotly.restyle(element, { text: texts }, traces.map((trace) => element.data.indexOf(trace)));
}

// Plotly takes longer to load than all the rest, so it waits for the first figure that is seen.
let plotly;
const loadPlotly = () =>
  (plotly ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: "plotly.min.js", onload })),
  ));

async function draw(element) {
  await loadPlotly();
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
      setTimeout(draw, 0, target);
    }
  },
  { rootMargin: "200px" },
);
all(".plot").forEach((plot) => watcher.observe(plot));

for (const choice of all(".choice")) {
  const select = choice.querySelector("select");
  const show = () =>
    all(":scope > .view", choice).forEach((view, at) => (view.hidden = at !== select.selectedIndex));
  select.addEventListener("change", show);
  addEventListener("pageshow", show); // going back restores the select
}

for (const listing of all(".listing")) {
  const body = listing.querySelector("tbody");
  const rows = all("tr", body);
  listing.querySelector("input").addEventListener("input", ({ target }) => {
    const terms = folded(target.value).split(/\s+/).filter(Boolean);
    for (const row of rows) {
      // From the start of a word, or "aligned" would find "unaligned".
      const text = ` ${folded([...row.cells].map((cell) => cell.textContent).join(" "))}`;
      const has = (term) => text.includes(/^[a-z]/.test(term) ? ` ${term}` : term);
      row.hidden = !terms.every(has);
    }
  });
  all("th", listing).forEach((head, column) =>
    head.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      all("th", listing).forEach((other) => (other.ariaSort = null));
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[column].textContent;
      const number = (row) => parseFloat(text(row)) || 0;
      const order = head.classList.contains("number")
        ? (a, b) => number(a) - number(b)
        : (a, b) => text(a).localeCompare(text(b));
      body.append(...rows.sort((a, b) => sign * order(a, b)));
    }),
  );
}

for (const dictionary of all(".dictionary")) {
  const LISTED = 50;
  const { sources, targets, confidence } = embedded(dictionary);
  const input = dictionary.querySelector("input");
  const word = (text) => Object.assign(document.createElement("bdi"), { textContent: text });
  let keys;

  // The word itself first, then words that start with it, then the rest, each by frequency.
  const matches = (query) => {
    keys ??= sources.map((source, at) => [folded(source), targets[at].map(folded)]);
    const key = folded(query);
    const tiers = [[], [], [], [], []];
    keys.forEach(([source, translations], at) => {
      const tests = [
        sources[at] === query,
        source === key,
        source.startsWith(key),
        translations.includes(key),
        source.includes(key),
      ];
      tiers[tests.indexOf(true)]?.push(at);
    });
    return tiers.flat();
  };

  const list = () => {
    const query = input.value.trim();
    const found = query ? matches(query) : [...sources.keys()];
    const body = dictionary.querySelector("tbody");
    body.replaceChildren();
    for (const at of found.slice(0, LISTED)) {
      const row = body.insertRow();
      const [best, ...others] = targets[at];
      row.insertCell().append(word(sources[at]));
      row.insertCell().append(word(best));
      Object.assign(row.insertCell(), { className: "number", textContent: confidence[at].toFixed(2) });
      row.insertCell().append(...others.flatMap((other, n) => (n ? [" · ", word(other)] : [word(other)])));
    }
    const total = found.length.toLocaleString("en");
    dictionary.querySelector("output").textContent = !found.length
      ? "No match in this part of the dictionary."
      : `${Math.min(LISTED, found.length)} of ${total} ${query ? "matches" : "words"} listed`;
  };
  input.addEventListener("input", list);
  list();
}
