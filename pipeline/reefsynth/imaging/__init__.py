"""Water, lamps, lens and sensor, on arrays."""
