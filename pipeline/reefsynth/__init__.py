"""Labelled synthetic underwater datasets from descriptions in plain words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reefsynth_library.errors import ReefsynthError

if TYPE_CHECKING:
    from reefsynth.building import build, build_part
    from reefsynth.dataset.exports.export import export
    from reefsynth.dataset.reader import load
    from reefsynth.dataset.report.page import report
    from reefsynth.missions.execution import Operator
    from reefsynth.missions.mission import Missions

__all__ = ["Missions", "Operator", "ReefsynthError", "build", "build_part", "export", "load", "report"]
_MODULES = {"build": "building", "build_part": "building", "load": "dataset.reader"}
_MODULES |= {"export": "dataset.exports.export", "report": "dataset.report.page"}
_MODULES |= {"Missions": "missions.mission", "Operator": "missions.execution"}


def __getattr__(name: str) -> Any:
    # On demand, so that loading a dataset does not import the renderer, nor --help either.
    if module := _MODULES.get(name):
        return getattr(import_module(f"reefsynth.{module}"), name)
    raise AttributeError(f"module 'reefsynth' has no attribute {name!r}")
