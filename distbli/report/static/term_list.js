// The terms of a text, which a search and a choice narrow down.

for (const list of all(".term-list")) {
  const [input, select, output] = ["input", "select", "output"].map((name) => list.querySelector(name));
  const rows = all("tbody tr", list);
  const words = rows.map((row) => all("bdi", row).map((word) => folded(word.textContent)));
  follow(list, [input, select], () => {
    const query = folded(input.value.trim());
    rows.forEach((row, at) => {
      const isOfKind = select.value === "all" || row.querySelector(".rival");
      row.hidden = !(isOfKind && words[at].some((word) => word.includes(query)));
    });
    output.textContent = `${counted(rows.filter((row) => !row.hidden).length)} of ${counted(rows.length)} listed.`;
  });
}
