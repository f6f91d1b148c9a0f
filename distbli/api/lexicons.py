"""A run's lexicon as an editor leaves it."""

from collections.abc import Sequence
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from distbli.api.editing import Editor
from distbli.lexicon import reviewed_concepts
from distbli.lexicon.numbering import FIRST_GLOSSARY_ID
from distbli.lexicon.reviewed_concepts import Concept, Member
from distbli.lexicon.word_forms import is_word

_COLUMNS = ("concept", "language", "word", "support")


def edited_lexicon(
    long: pa.Table, languages: Sequence[str], min_support: float, editor: Editor
) -> pa.Table:
    """The stored lexicon's words of these languages, printed and decided as the editor says."""
    # A term's own language finds its concept, also where it is no column.
    needed = [*languages, *{entry.language for entry in editor.glossary.entries}]
    least = pa.scalar(min_support, long["support"].type)
    kept = pc.and_(
        pc.is_in(long["language"], pa.array(needed, pa.string())),
        pc.greater_equal(long["support"], least),
    )
    found: dict[int, Concept] = {}
    columns = (long[name].filter(kept).to_pylist() for name in _COLUMNS)
    for number, language, word, support in zip(*columns, strict=True):
        if not editor.printed or is_word(word):
            found.setdefault(number, Concept(number, {})).members[language] = Member(word, support)
    glossary, concepts = editor.glossary, list(found.values())
    if editor.printed:
        forms = {name: editor.forms(name) for name in {n for one in concepts for n in one.members}}
        # Before and after, since a rejection may name the form or its base form.
        concepts = [reviewed_concepts.without_rejected(one, glossary) for one in concepts]
        concepts = reviewed_concepts.in_forms(concepts, forms)
    concepts = reviewed_concepts.with_approved(concepts, glossary, languages)
    new_numbers = count(FIRST_GLOSSARY_ID)
    rows = []
    for concept in concepts:
        number = next(new_numbers) if concept.number is None else concept.number
        for language, one in reviewed_concepts.without_rejected(concept, glossary).members.items():
            rows.append(dict(zip(_COLUMNS, (number, language, one.word, one.support), strict=True)))
    return pa.Table.from_pylist(rows, pa.schema(map(long.schema.field, _COLUMNS)))
