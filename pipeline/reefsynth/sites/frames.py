"""From a site's own coordinates to the world's metres."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reefsynth.sites.columns import Columns
from reefsynth_library.objects import Floats

WGS84 = "EPSG:4326"
EAST, NORTH = ("x", "east", "easting", "tx", "pos_x"), ("y", "north", "northing", "ty", "pos_y")
LONGITUDE, LATITUDE = ("lon", "long", "longitude", "lng"), ("lat", "latitude")
HEIGHTS = ("z", "up", "elevation", "elev", "height", "tz", "pos_z")


@dataclass(frozen=True)
class SiteFrame:
    origin: tuple[float, float]  # the world's, in the site's coordinates
    metres: tuple[float, float] = (1, 1)  # in a unit of each
    crs: Any = None

    @classmethod
    def about(cls, origin: tuple[float, float], crs: Any) -> "SiteFrame":
        if crs is None:
            return cls(origin)
        from rasterio.crs import CRS  # slow to import

        crs = CRS.from_user_input(crs)
        if not (crs.is_projected or crs.is_geographic):
            return cls(origin)
        step = 1e-4 if crs.is_geographic else 10
        lon, lat = _converted(np.array([origin]), crs, WGS84)[0]
        local = CRS.from_dict(proj="aeqd", lat_0=lat, lon_0=lon, datum="WGS84")
        start, *ends = _converted(origin + step * np.array([[0, 0], [1, 0], [0, 1]]), crs, local)
        east, north = (np.linalg.norm(ends - start, axis=1) / step).tolist()
        # A survey grid's units are taken as they are. Web Mercator's are far from true.
        if crs.is_projected and abs(east / (unit := crs.linear_units_factor[1]) - 1) < 0.01:
            east = north = unit
        return cls(origin, (east, north), crs)

    def to_world(self, xy: Floats, crs: Any = None) -> Floats:
        """`crs` is that of the points, if it is not the site's."""
        return ((_converted(xy, crs, self.crs) if crs else xy) - self.origin) * self.metres


def _converted(xy: Floats, source: Any, target: Any) -> Floats:
    from rasterio.warp import transform

    return np.transpose(transform(source, target, xy[:, 0].tolist(), xy[:, 1].tolist()))


def projection(xy: Floats) -> str | None:
    """WGS84 for figures with no unit that can only be degrees: in metres they would span less than a hand."""
    sides = np.ptp(xy, axis=0)
    return WGS84 if 0 < sides.max() < 0.1 and (np.abs(xy) <= (360, 90)).all() and np.abs(xy).max() > 1 else None


def places(table: Columns) -> tuple[Floats, str | None] | None:
    """A table's x and y, and WGS84 if they are a longitude and a latitude."""
    if (east := table.named(*EAST)) and (north := table.named(*NORTH)):
        xy = np.c_[table.figures(east, "m"), table.figures(north, "m")]
        return xy, None if table.units[east] else projection(xy)
    if (east := table.named(*LONGITUDE)) and (north := table.named(*LATITUDE)):
        xy = np.c_[table.figures(east, "deg"), table.figures(north, "deg")]
        table.require(np.all(np.abs(xy) <= (360, 90), axis=1), "that is no longitude and latitude in degrees")
        return xy, WGS84
    return None
