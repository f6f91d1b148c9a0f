"""Bilingual dictionaries in bulk, from word vectors and parallel text."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distbli.api.aligning import align_vectors as align_vectors
    from distbli.api.running import run as run
    from distbli.api.runs import Run as Run
    from distbli.api.runs import open_run as open_run
    from distbli.api.text import DocumentAnalysis as DocumentAnalysis
    from distbli.api.text import analyse_documents as analyse_documents
    from distbli.api.text import embed as embed
    from distbli.api.vectors import read_sample as read_sample
    from distbli.api.vectors import read_vectors as read_vectors
    from distbli.core.errors import DistbliError as DistbliError
    from distbli.evaluation.measures import Scores as Scores
    from distbli.lookup.choices import Translation as Translation
    from distbli.lookup.given import Vectors as Vectors
    from distbli.lookup.pair import Pair as Pair

# Imported on first use, so that `import distbli` and `distbli --help` wait for no library.
_MODULES = {
    "api.aligning": ("align_vectors",),
    "api.running": ("run",),
    "api.runs": ("Run", "open_run"),
    "api.vectors": ("read_sample", "read_vectors"),
    "api.text": ("DocumentAnalysis", "analyse_documents", "embed"),
    "core.errors": ("DistbliError",),
    "evaluation.measures": ("Scores",),
    "lookup.choices": ("Translation",),
    "lookup.given": ("Vectors",),
    "lookup.pair": ("Pair",),
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __all__ = sorted(name for names in _MODULES.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"distbli.{module}"), name)
        raise AttributeError(f"module 'distbli' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
