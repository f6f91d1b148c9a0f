// The overview's list of results, to filter and sort.

for (const listing of all(".listing")) {
  const body = listing.querySelector("tbody");
  const input = listing.querySelector("input");
  const rows = all("tr", body);
  const spaced = (text) => ` ${folded(text).replace(/[^\p{L}\p{N}.]+/gu, " ").trim()}`;
  const more = listing.querySelector(".more");
  const atFirst = Number(listing.dataset.atFirst);
  let facts, languages, passes, most;

  const read = (row) => ({
    ...Object.fromEntries(Object.entries(row.dataset).map(([name, value]) => [name, folded(value)])),
    text: spaced([...row.cells].map((cell) => cell.textContent).join(" ")),
  });

  // A language's name means that language alone, or "no" and "el" would find other words too.
  const test = (term) => {
    const [, field, value] = term.match(/^(seed|via)=(.+)/) ?? [];
    if (field) return (row) => row[field].split(" ").includes(value);
    if (languages.has(term)) return (row) => row.src === term || row.tgt === term;
    if (term.startsWith("-")) return (row) => (languages.has(term.slice(1)) ? `-${row.tgt}` === term : `-${row.tgt}`.startsWith(term));
    if (term.endsWith("-") && languages.has(term.slice(0, -1))) return (row) => `${row.src}-` === term;
    return (row) => row.text.includes(spaced(term)); // from a word's start, or "aligned" would find "unaligned"
  };

  const show = (count) => {
    most = count;
    const found = rows.filter(passes);
    const shown = new Set(found.slice(0, most));
    for (const row of rows) if (row.hidden === shown.has(row)) row.hidden = !row.hidden;
    more.hidden = shown.size === found.length;
    listing.querySelector("output").textContent = found.length
      ? `${counted(found.length)} of ${counted(rows.length)} results${more.hidden ? "" : `, the first ${counted(most)} shown`}`
      : `No result matches “${input.value.trim()}”. Try a language, a pair, a status or a config.`;
  };
  more.addEventListener("click", () => show(3 * most));

  follow(listing, [input], () => {
    const query = input.value.trim();
    if (query) {
      facts ??= new Map(rows.map((row) => [row, read(row)]));
      languages ??= new Set([...facts.values()].flatMap(({ src, tgt }) => [src, tgt]));
    }
    const tests = folded(query).replace(/\b(seed|via)\s+/g, "$1=").split(/\s+/).filter(Boolean).map(test);
    passes = (row) => tests.every((holds) => holds(facts.get(row)));
    show(atFirst);
  });

  all("th", listing).forEach((head, column) =>
    head.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      all("th", listing).forEach((other) => (other.ariaSort = null));
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const texts = new Map(rows.map((row) => [row, row.cells[column].textContent]));
      const text = (row) => texts.get(row);
      const number = (row) => parseFloat(text(row));
      // A result without a value is not the weakest, so it goes last either way.
      const order = head.classList.contains("number")
        ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
        : (a, b) => sign * text(a).localeCompare(text(b));
      body.append(...rows.sort(order));
      show(most);
      listing.querySelector(".tall").scrollTo(0, 0);
    }),
  );
}
