"""The body that carries the camera."""

from dataclasses import dataclass

from reefsynth_library.kinds import KINDS, Kind


@dataclass(frozen=True)
class Vehicle:
    """By default the BlueROV2 Heavy. Lengths are from its centre."""

    kind: Kind = KINDS["bluerov"]
    half_height_m: float = 0.135
    half_length_m: float = 0.29
    camera_ahead_m: float = 0.2  # and level with it

    @classmethod
    def of(cls, kind: Kind) -> "Vehicle":
        """An imported vehicle has the camera on its nose."""
        if not kind.mesh:
            return cls()
        length, beam, height = kind.extent_m
        return cls(kind, height / 2, max(length, beam) / 2, length / 2)
