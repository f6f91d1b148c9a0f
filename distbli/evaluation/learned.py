"""The types and constants of `align/` that reading a stored result takes, and no algorithm."""

from dataclasses import asdict

from distbli.align.projection import Alignment
from distbli.align.settings import ALIGNED_SIGNAL, Method
from distbli.core.language import Language

__all__ = ["ALIGNED_SIGNAL", "DEFAULT_CONFIG", "Alignment", "Language"]

# A setting that is newer than a run had its default in it.
DEFAULT_CONFIG = {"method": asdict(Method())}
