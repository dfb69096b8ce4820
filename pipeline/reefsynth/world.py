"""From a spec and its files to a scene whose objects have shapes and rest on each other."""

from functools import lru_cache, partial
from pathlib import Path

from reefsynth.assets.imported import kinds_of
from reefsynth.assets.piling import settle
from reefsynth.files import fingerprint
from reefsynth.vehicle_file import read_vehicle, shipped
from reefsynth_library.scene import Given, Scene, compose
from reefsynth_library.site import Site
from reefsynth_library.spec import Spec


def build_scene(spec: Spec, seed: int, *, rough: bool = False, fixed: bool = False) -> Scene:
    """`rough` leaves shells unpiled: enough to tell whether the program can be built. `fixed` is as for `compose`."""
    kinds, vehicle = kinds_of(spec.without_unused_kinds().kinds), read_vehicle(spec.vehicle) if spec.vehicle else None
    versions = map(fingerprint, filter(None, (spec.bathymetry, spec.track)))
    site = _site(spec.bathymetry, spec.bathymetry_values, spec.track, *versions)
    return compose(spec.program, seed, Given(kinds, partial(settle, rough=rough), shipped, vehicle, site), fixed)


@lru_cache(2)
def _site(bathymetry: Path | None, values: str | None, track: Path | None, *_versions: str) -> Site:
    if not (bathymetry or track):
        return Site()
    from reefsynth.sites.bathymetry import read_bathymetry  # with pandas, which is slow to import
    from reefsynth.sites.track import read_track

    survey = read_bathymetry(bathymetry, values) if bathymetry else None
    log, note = read_track(track, survey) if track else (None, "")
    notes = tuple(filter(None, (survey.note if survey else "", note)))
    return Site(survey.grid, survey.depth_m, log, notes) if survey else Site(log=log, notes=notes)
