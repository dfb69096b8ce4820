"""A logged track, from a CSV or a TUM file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from reefsynth.sites.bathymetry import Bathymetry
from reefsynth.sites.columns import Columns, read_columns
from reefsynth.sites.frames import EAST, HEIGHTS, LATITUDE, LONGITUDE, NORTH, SiteFrame, places
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.flight import MAX_DIVE_S
from reefsynth_library.objects import Floats, attitudes
from reefsynth_library.poses import OPTICAL
from reefsynth_library.site import Log

TIMES = ("t", "time", "timestamp", "stamp", "seconds", "elapsed", "datetime", "utc", "time_utc")
TUM = ("t", "x", "y", "z", "qx", "qy", "qz", "qw")
ANGLES = ("yaw", "heading", "pitch", "roll")
KNOWN = (*TIMES, *EAST, *NORTH, *LONGITUDE, *LATITUDE, *HEIGHTS, "depth", "altitude", "alt", *ANGLES, *TUM)
NEAR_M = 5000  # a track that lies farther from its origin starts at the world's
FASTEST_M_S = 20


def read_track(path: Path, site: Bathymetry | None) -> tuple[Log, str]:
    """The log, and a note on how it was read."""
    table = read_columns(path, KNOWN)
    if not table.headed:
        if len(table.cells.columns) != len(TUM):
            raise ReefsynthError(
                f"{path}: head its columns, such as t,x,y,depth,heading; or give TUM's {' '.join(TUM)}"
            )
        table = replace(table, cells=table.cells.set_axis(TUM, axis=1), units=dict.fromkeys(TUM, ""))
    if (t := _times(table)) is not None:  # a logger may write a moment twice
        table = replace(table, cells=table.cells[fresh := np.diff(t, prepend=-1) > 0])
        t = t[fresh]
    if not (found := places(table)):
        raise ReefsynthError(f"{path}: it needs columns called x and y, or lon and lat")
    if len(table.cells) < 2:
        raise ReefsynthError(f"{path}: a track needs at least two rows")
    xy, moved = _in_the_world(path, *found, site)
    if t is not None:
        if np.hypot(*np.diff(xy, axis=0).T).sum() > FASTEST_M_S * t[-1] and len(t) > 4:
            raise ReefsynthError(f"{path}: it is far too fast for a dive; give its times in seconds")
        pace = np.hypot(*np.diff(xy, axis=0).T) / np.maximum(np.diff(t), 0.05)
        table.require(np.r_[True, pace < FASTEST_M_S], f"it jumps at over {FASTEST_M_S} m/s; remove the row")

    heights: dict[str, Floats] = {}
    if name := table.named(*HEIGHTS):
        heights["z"] = table.figures(name, "m") - (site.mean_m if site and not moved else 0)
    else:
        logged = {"altitude": table.named("altitude", "alt"), "depth": table.named("depth")}
        heights = {key: table.figures(name, "m") for key, name in logged.items() if name}
        if "depth" in heights:
            heights["depth"] = heights["depth"] * (-1.0 if np.median(heights["depth"]) < 0 else 1.0)
            if (site and site.depth_m) or np.median(
                heights.get("altitude", 0)
            ) < 0:  # an autopilot's is from the surface
                heights.pop("altitude", None)
    attitude, optical = _attitudes(table)
    used = ["times"] * (t is not None) + list(heights) + ["attitudes"] * (attitude is not None)
    note = f"the track gives {', '.join(map(str, ['positions', *used]))}"
    note += ", as a camera's poses" * optical + ", and was moved to start at the origin" * (moved and not site)
    lines = [f"{path}:{line}" for line in table.cells.index]
    return Log(
        lines, xy, t, **heights, attitude=attitude, optical=optical, actions=tuple(table.cells.get("action", ()))
    ), note


def _times(table: Columns) -> Floats | None:
    if not (name := table.named(*TIMES)):
        return None
    if ":" in table.cells[name].iloc[0]:
        text = table.cells[name]
        text = table.cells["date"] + " " + text if "date" in table.cells else text
        text = "00:" + text if text.iloc[0].count(":") == 1 and "." in text.iloc[0] and len(text.iloc[0]) < 10 else text
        clock = pd.to_datetime(text, errors="coerce", utc=True, format="mixed")
        table.require(clock.notna().to_numpy(), "that is no time; write it like 2026-05-01 14:03:07.5, or in seconds")
        t = (clock - clock.iloc[0]).dt.total_seconds().to_numpy()
    else:
        t = table.figures(name, "s")
        if "utc" in name and t[0] < 240_000:  # NMEA's hhmmss
            t = t // 10_000 * 3600 + t // 100 % 100 * 60 + t % 100
        t = t * 86_400 if 30_000 < t[0] < 60_000 and t[-1] - t[0] < 0.5 else t  # a spreadsheet's days
        # Only its size tells an epoch time in milli-, micro- or nanoseconds.
        t = (t - t[0]) / (1000 ** round(np.log10(t[0] / 1.5e9) / 3) if t[0] > 1e11 else 1)
    table.require(np.r_[True, np.diff(t) >= 0], "its time goes back; sort the rows by time")
    table.require(t <= MAX_DIVE_S, f"that is over {MAX_DIVE_S // 3600} h in; cut the log, or head the column time_ms")
    return t


def _in_the_world(path: Path, xy: Floats, crs: str | None, site: Bathymetry | None) -> tuple[Floats, bool]:
    """And whether it is in coordinates other than the site's."""
    if not site:
        if crs or np.abs(xy).max() > NEAR_M:
            return SiteFrame.about(tuple(xy[0]), crs).to_world(xy), True
        return xy, False
    if crs and not site.frame.crs:
        raise ReefsynthError(f"{path}: it is in degrees, and the bathymetry has no projection; give both the same one")
    reach = -np.array(site.grid.corner_m) + site.grid.cell_m
    for points, own in ((site.frame.to_world(xy, crs), False), (xy, True))[: 1 if crs else 2]:
        if (np.abs(points) <= reach).all(axis=1).any():
            return points, own
    raise ReefsynthError(f"{path}: it lies outside the bathymetry; give it in the same coordinates, or as lon and lat")


def _attitudes(table: Columns) -> tuple[Floats | None, bool]:
    """And whether they are a camera's, as TUM's usually are: a vehicle's z axis points up, and a camera's does not."""
    if all(name in table.cells for name in TUM[4:]):
        turns = np.column_stack([table.figures(name) for name in TUM[4:]])
        table.require(np.abs(np.linalg.norm(turns, axis=1) - 1) < 0.05, "qx qy qz qw is not a unit quaternion")
        rotation = Rotation.from_quat(turns).as_matrix()
        if np.allclose(rotation[0], np.eye(3)) and "z" in table.cells:
            sides = [np.ptp(table.figures(axis)) for axis in "xyz" if axis in table.cells]
            table.require(
                np.array([sides[-1] <= max(sides[:-1], default=np.inf)]),
                "its z seems to point ahead, as a SLAM map's does; turn it upright",
            )
        optical = bool(np.median(rotation[:, 2, 2]) < 0.5)
        return attitudes(rotation @ OPTICAL.rotation.T if optical else rotation), optical
    angles = {name: table.figures(name, "deg") for name in ANGLES if name in table.cells}
    if not angles:
        return None, False
    for name in (name for name in angles.keys() & ANGLES[:2] if not table.units[name]):
        if 0.2 < np.abs(angles[name]).max() < 6.3:
            raise ReefsynthError(f"{table.path}: {name} may be in radians; head it {name}_rad or {name}_deg")
    unknown = np.full(len(table.cells), np.nan)
    yaw = angles.get("yaw", 90 - angles.get("heading", unknown))
    return np.c_[yaw, angles.get("pitch", unknown), angles.get("roll", unknown)], False
