"""A surveyed seabed, from a GeoTIFF or from XYZ text."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from reefsynth.files import fingerprint
from reefsynth.sites.columns import read_columns
from reefsynth.sites.frames import EAST, HEIGHTS, LATITUDE, LONGITUDE, NORTH, SiteFrame, places, projection
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats
from reefsynth_library.quantity import UNITS
from reefsynth_library.seabed import Grid

MAX_NODES, MAX_SCATTERED = 25_000_000, 1_000_000
FINEST_M = 0.05  # a finer grid is thinned, since all that lies within sight is drawn
LEAST_DEPTH_M = 0.5  # heights whose mean is nearer to zero are not from the surface
NO_DATA_M = 9_000  # as in the -9999 that marks a gap


@dataclass(frozen=True)
class Bathymetry:
    grid: Grid
    frame: SiteFrame
    mean_m: float  # of its heights, which the world's z counts from
    note: str

    @property
    def depth_m(self) -> float | None:
        return -self.mean_m if self.mean_m < -LEAST_DEPTH_M else None


@dataclass(frozen=True)
class _Raster:
    values: Floats  # [x, y], with NaN for a gap
    first: tuple[float, float]
    step: tuple[float, float]
    crs: Any
    values_are: str | None = None  # if the file says


def read_bathymetry(path: Path, values_are: str | None) -> Bathymetry:
    raster = _geotiff(path) if path.suffix.lower() in (".tif", ".tiff", ".geotiff") else _xyz(path)
    values = np.where(np.abs(raster.values) < NO_DATA_M, raster.values, np.nan).astype(np.float32)
    if min(values.shape) < 2 or (gaps := np.isnan(values)).all():
        raise ReefsynthError(f"{path}: it holds no surface; give at least two rows and two columns of soundings")
    values_are = values_are or raster.values_are or ("depths" if np.nanpercentile(values, 25) >= 0 else "heights")
    heights = -values if values_are == "depths" else values
    mean_m = float(np.nanmean(heights, dtype=float))
    if gaps.any():
        heights = heights[tuple(distance_transform_edt(gaps, return_distances=False, return_indices=True))]

    middle = raster.first + np.multiply(raster.step, np.subtract(values.shape, 1) / 2)
    frame = SiteFrame.about(tuple(middle.tolist()), raster.crs)
    cell_m = np.abs(raster.step) * frame.metres
    every = np.ceil(FINEST_M / cell_m - 1e-6).astype(int)
    heights = heights[:: int(np.sign(raster.step[0])), :: int(np.sign(raster.step[1]))][:: every[0], :: every[1]]
    if min(heights.shape) < 2:
        raise ReefsynthError(f"{path}: it is under {FINEST_M} m wide; if it is in degrees, give it its projection")
    sides_m = cell_m * np.subtract(values.shape, 1)
    key = f"{fingerprint(path)} {values_are}"
    grid = Grid(key, np.ascontiguousarray(heights - mean_m), tuple((cell_m * every).tolist()), tuple(-sides_m / 2))
    note = (
        f"the bathymetry is {sides_m[0]:,.4g} by {sides_m[1]:,.4g} m about ({middle[0]:.10g}, {middle[1]:.10g}), "
        f"read as {values_are} with a mean of {np.nanmean(values):.2f} m"
    )
    return Bathymetry(grid, frame, mean_m, note + f"; {gaps.mean():.0%} of it is gaps, filled in" * bool(gaps.any()))


def _geotiff(path: Path) -> _Raster:
    import rasterio  # slow to import

    try:  # from memory, so that no file beside it counts, which a copy would lose
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.MemoryFile(path.read_bytes()) as file,
            file.open(driver="GTiff") as tiff,
        ):
            place = tiff.transform
            _check_size(path, tiff.width * tiff.height)
            if place.is_identity or place.b or place.d:
                raise ReefsynthError(f"{path}: it has no position, or a rotated one; save it north up with gdalwarp")
            if tiff.count >= 3 and tiff.dtypes[0] == "uint8":
                raise ReefsynthError(f"{path}: it is a coloured picture; export the depths themselves as one band")
            values = tiff.read(1, masked=True, out_dtype="float32").filled(np.nan) * tiff.scales[0] + tiff.offsets[0]
            unit = (tiff.units[0] or "").lower().removeprefix("us survey ")
            first = place.c + place.a / 2, place.f + place.e / 2
            return _Raster(values.T * UNITS["m"].get(unit, 1), first, (place.a, place.e), tiff.crs or None)
    except (rasterio.errors.RasterioError, ValueError, TypeError):
        raise ReefsynthError(f"{path}: empty, damaged or not a GeoTIFF; export it again") from None


def _xyz(path: Path) -> _Raster:
    table = read_columns(path, (*EAST, *NORTH, *LONGITUDE, *LATITUDE, *HEIGHTS, "depth"))
    if table.headed:
        if not ((found := places(table)) and (name := table.named("depth", *HEIGHTS))):
            raise ReefsynthError(f"{path}: head its columns x and y (or lon and lat), and z or depth")
        xy, crs = found
    elif len(table.cells.columns) < 3:
        raise ReefsynthError(f"{table.source(0)}: a row needs x, y and z")
    else:
        xy, name = np.c_[table.figures("0"), table.figures("1")], "2"
        crs = projection(xy)
    values = table.figures(name, "m", gaps=True)
    said = "heights" if name in ("elevation", "elev", "height", "up") else None
    said = (
        "depths" if name == "depth" and (values > 0).sum() > (values < 0).sum() else said
    )  # they are often written negative
    if (known := np.abs(values) < NO_DATA_M).sum() < 3 or np.linalg.matrix_rank(xy[known] - xy[known][0]) < 2:
        raise ReefsynthError(f"{path}: its soundings are blank or lie along one line; a seabed needs an area")

    low, sides = xy.min(axis=0), np.ptp(xy, axis=0)
    steps = np.array([np.median(np.diff(np.unique(axis))) for axis in xy.T])
    steps = sides / np.rint(sides / steps)
    nodes, shape = (xy - low) / steps, np.rint(sides / steps) + 1
    if shape.prod() <= 20 * len(xy) and np.abs(nodes - np.rint(nodes)).max() < 0.2:
        _check_size(path, shape.prod())
        grid = np.full(shape.astype(int), np.nan)
        grid[tuple(np.rint(nodes).astype(int).T)] = values
    else:
        from scipy.interpolate import griddata

        if len(xy) > MAX_SCATTERED:
            raise ReefsynthError(f"{path}: over {MAX_SCATTERED:,} scattered soundings; grid them first")
        shape = np.ceil(2 * sides / np.sqrt(sides.prod() / len(xy))) + 1
        steps = sides / (shape - 1)
        _check_size(path, shape.prod())
        grid = griddata(((xy - low) / steps)[known], values[known], tuple(np.indices(shape.astype(int))), rescale=True)
    return _Raster(grid, tuple(low), tuple(steps), crs, said)


def _check_size(path: Path, nodes: float) -> None:
    if nodes > MAX_NODES:
        raise ReefsynthError(f"{path}: {nodes:,.0f} cells is above the limit of {MAX_NODES:,}; crop it to the site")
