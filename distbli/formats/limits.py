"""How large an input may be. Each limit lies well above any published vector set or dictionary."""

MAX_LINE_LENGTH = 1 << 20
MAX_DIMENSIONS = 16_384
MAX_ROWS = 50_000_000
# Words kept times dimensions: 8 GiB as float32.
MAX_VALUES = 1 << 31
# Of a dictionary, wordnet or frequency list.
MAX_LIST_ROWS = 5_000_000
MAX_LIST_BYTES = 256 << 20
# The distinct pairs of one direction, which are held in memory.
MAX_PAIRS = 2_000_000
# The terms of one language in one row or entry, each of which pairs with all of another's.
MAX_SYNONYMS = 200
# Of a glossary or a list of terms, whose every cell is held: as many as a worksheet has.
MAX_HELD_ROWS = 1 << 20
# Of a gettext or XLIFF file, which is held whole.
MAX_CATALOGUE_BYTES = 64 << 20
# Of a TMX, TBX or XLIFF file, from the end of one unit to the end of the next.
MAX_UNIT_BYTES = 4 << 20
# Of a workbook, with the empty ones between the others.
MAX_CELLS = 20_000_000
# Real vectors and dictionaries unpack to 2 to 10 times their size; a bomb to 1,000 times.
MAX_UNPACK_RATIO = 100
FREE_UNPACKED_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 64 << 30
