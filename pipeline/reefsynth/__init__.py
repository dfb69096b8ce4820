"""Labelled synthetic underwater datasets from descriptions in plain words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reefsynth_library.errors import ReefsynthError

if TYPE_CHECKING:
    from reefsynth.building import build
    from reefsynth.dataset.reader import load

__all__ = ["ReefsynthError", "build", "load"]


def __getattr__(name: str) -> Any:
    # On demand, so that loading a dataset does not import the renderer, nor --help either.
    if module := {"build": "reefsynth.building", "load": "reefsynth.dataset.reader"}.get(name):
        return getattr(import_module(module), name)
    raise AttributeError(f"module 'reefsynth' has no attribute {name!r}")
