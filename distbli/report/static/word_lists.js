// A pair's dictionary and its errors: lists of source words that are searched alike.

const FIRST_ROWS = 25;
const SAME_WORD = 0;
const MATCH_HEADINGS = ["", "Spelt alike", "Translated as it", "Starting with it", "Containing its letters"];

// Returns search(query, rows): the matching rows, best first, each with its kind of match.
// Within a kind, the accents that were typed win, and then the case.
function searcher({ sources, targets, gold, dotless }) {
  const [lowerSource, lowerTarget] = dotless.map(lowerCase);
  const keys = [];
  const keyOf = (at) => {
    const others = [...targets[at], ...(gold?.[at] ?? [])];
    return { lower: lowerSource(sources[at]), plain: folded(sources[at]), others, plainOthers: others.map(folded) };
  };
  return (query, rows) => {
    const [lower, asTarget, plain] = [lowerSource(query), lowerTarget(query), folded(query)];
    const match = (at) => {
      const key = (keys[at] ??= keyOf(at));
      if (key.lower === lower) return [SAME_WORD, sources[at] === query];
      if (key.plain === plain) return [1, true];
      if (key.plainOthers.includes(plain)) {
        const place = key.others.map(lowerTarget).indexOf(asTarget);
        if (place >= 0) return [2, -place];
        if (asTarget === plain) return [2, -key.others.length]; // only where no accent was typed
      }
      if (key.plain.startsWith(plain)) return [3, key.lower.startsWith(lower)];
      if (key.plain.includes(plain)) return [4, key.lower.includes(lower)];
    };
    const found = rows.map((at) => [at, ...(match(at) ?? [])]).filter((row) => row.length > 1);
    return found.sort((a, b) => a[1] - b[1] || b[2] - a[2]).map(([at, kind]) => ({ at, kind }));
  };
}

function wordCell(words, bold = []) {
  const cell = made("td", "");
  words.forEach((word, at) => cell.append(at ? " · " : "", made("bdi", word, bold.includes(word) ? "right" : "")));
  return cell;
}

// The commonest gold word, and those that were found or searched for. The rest open on a click:
// a wordnet has dozens of rare senses for some words, obscene ones among them.
function goldCell(gold, translations, query) {
  const shown = gold.filter((word, at) => !at || translations.includes(word) || folded(word) === folded(query));
  const cell = wordCell(shown);
  if (shown.length < gold.length) {
    const rest = Object.assign(made("button", `+${gold.length - shown.length}`, "rest"), { title: "Show all gold words" });
    rest.addEventListener("click", () => cell.replaceWith(wordCell(gold)));
    cell.append(" ", rest);
  }
  return cell;
}

function cellsOf({ sources, targets, confidence, gold, rank }, at, query) {
  const [source, sure] = [wordCell([sources[at]]), made("td", confidence[at].toFixed(2), "number")];
  if (!gold) return [source, wordCell(targets[at].slice(0, 1)), sure, wordCell(targets[at].slice(1))];
  const answers = goldCell(gold[at], targets[at], query);
  return [source, wordCell(targets[at], gold[at]), answers, made("td", rank[at] || "–", "number"), sure];
}

for (const list of all(".word-list")) {
  const data = embedded(list);
  const search = searcher(data);
  const [input, body, output, more] = ["input", "tbody", "output", ".more"].map((name) => list.querySelector(name));
  const [kinds, order] = all("select", list);
  let found, listed, absence;

  const extend = (count) => {
    for (const end = Math.min(listed + count, found.length); listed < end; listed++) {
      const { at, kind } = found[listed];
      if (kind && kind !== found[listed - 1]?.kind) {
        const heading = Object.assign(made("th", MATCH_HEADINGS[kind]), { colSpan: all("thead th", list).length });
        body.appendChild(made("tr", "", "heading")).append(heading);
      }
      body.insertRow().append(...cellsOf(data, at, input.value.trim()));
    }
    more.hidden = listed === found.length;
    const extent = found.length ? `${counted(listed)} of ${counted(found.length)} listed.` : input.value ? "No match." : "None.";
    output.replaceChildren(...absence, extent);
  };

  follow(list, all("input, select", list), () => {
    const query = input.value.trim();
    const rows = [...data.sources.keys()].filter((at) => !kinds || kinds.value.includes(data.kind[at]));
    if (order?.value === "confidence") rows.sort((a, b) => data.confidence[b] - data.confidence[a]);
    found = query ? search(query, rows) : rows.map((at) => ({ at }));
    absence = [];
    if (query && found[0]?.kind !== SAME_WORD) {
      absence = [made("strong", ""), " "];
      absence[0].append("“", made("bdi", query), `” is not ${data.place ?? kinds.selectedOptions[0].dataset.place}.`);
    }
    body.replaceChildren();
    listed = 0;
    extend(FIRST_ROWS);
  });
  more.addEventListener("click", () => extend(3 * listed));
}
