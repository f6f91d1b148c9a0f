"""What a reader needs in order to interpret a stored verdict."""

from dataclasses import asdict

from distbli.align.settings import ALIGNED_SIGNAL, Method

__all__ = ["ALIGNED_SIGNAL", "DEFAULT_CONFIG"]

# A setting that is newer than a run had its default in it.
DEFAULT_CONFIG = {"method": asdict(Method())}
