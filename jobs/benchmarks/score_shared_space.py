"""P@1 by CSLS in the shared space of a run's languages, against that in each pair's own space.

    python jobs/benchmarks/score_shared_space.py OUT GOLD --among de es fr [--into en]

The directions `--among` these languages are scored, where the run has them and GOLD a file. With
`--into`, the shared space is made from the pairs into that language alone.
"""

import argparse
import resource
import time

import numpy as np

from distbli.core.arrays import Floats, WordPair, unit
from distbli.export.shared_space import in_one_space
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult
from distbli.search import csls
from distbli.search.neighbours import nearest
from distbli.store.results import open_folder, read_results, select_point
from distbli.store.schemas import Piece

Table = tuple[list[str], Floats]


def p_at_1(source: Table, target: Table, gold: list[WordPair]) -> float:
    """The percentage right, of the gold's words that have a vector and a translation with one."""
    rows, known = {word: row for row, word in enumerate(source[0])}, set(target[0])
    right = {pair for pair in gold if pair[0] in rows and pair[1] in known}
    words = sorted({word for word, _ in right})
    x, y = unit(source[1]), unit(target[1])
    penalties = None, csls.penalty(csls.hubness(nearest(y, x, csls.NEIGHBOURS).forward))
    best = nearest(x[[rows[word] for word in words]], y, 1, 0, penalties, "exact").forward.rows
    return 100 * np.mean([(w, target[0][t]) in right for w, (t,) in zip(words, best, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out")
    parser.add_argument("gold")
    parser.add_argument("--among", nargs="+", required=True)
    parser.add_argument("--into")
    args = parser.parse_args()
    folder = open_folder(args.out)
    point = {Piece.of(row): row for row in select_point(read_results(folder))}
    pairs = {
        (row["src"], row["tgt"]): StoredResult(folder, row, point)
        for row in point.values()
        if row["status"] == "aligned"
    }
    began = time.process_time()
    used = [pair for (_, tgt), pair in pairs.items() if args.into in (None, tgt)]
    tables = {name: table for name, table in in_one_space(used) if name in args.among}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kB
    seconds = time.process_time() - began
    print(f"From {len(used)} directions: {seconds:.0f} CPU s, {peak:.1f} GB")

    print("| direction | own space | shared space | difference |\n| --- | ---: | ---: | ---: |")
    figures, scored = [], [one for one in pairs if set(one) <= set(args.among)]
    for (src, tgt), file in find_dictionaries(args.gold, scored, "gold").items():
        gold = read_dictionary(file, src, tgt).pairs
        own = p_at_1(*Pair(pairs[src, tgt]).vectors(), gold)
        figures.append((own, shared := p_at_1(tables[src], tables[tgt], gold)))
        print(f"| {src}-{tgt} | {own:.1f} | {shared:.1f} | {shared - own:+.1f} |")
    own, shared = np.mean(figures, axis=0)
    print(f"| mean | {own:.1f} | {shared:.1f} | {shared - own:+.1f} |")


if __name__ == "__main__":
    main()
