"""Bilingual dictionaries in bulk from monolingual word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distbli.api.aligning import align_vectors
    from distbli.api.pair import Pair, Translation
    from distbli.api.runs import Run, open_run, run
    from distbli.api.tables import Vectors, read_sample, read_vectors
    from distbli.api.text import DocumentAnalysis, analyse_documents, embed
    from distbli.core.errors import DistbliError
    from distbli.evaluation.measures import Scores

__all__ = [
    "DistbliError",
    "DocumentAnalysis",
    "Pair",
    "Run",
    "Scores",
    "Translation",
    "Vectors",
    "align_vectors",
    "analyse_documents",
    "embed",
    "open_run",
    "read_sample",
    "read_vectors",
    "run",
]

# Imported on first use, so that `import distbli` and `distbli --help` wait for no library.
_MODULES = {
    "api.aligning": ("align_vectors",),
    "api.pair": ("Pair", "Translation"),
    "api.runs": ("Run", "open_run", "run"),
    "api.tables": ("Vectors", "read_sample", "read_vectors"),
    "api.text": ("DocumentAnalysis", "analyse_documents", "embed"),
    "core.errors": ("DistbliError",),
    "evaluation.measures": ("Scores",),
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"distbli.{module}"), name)
        raise AttributeError(f"module 'distbli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
