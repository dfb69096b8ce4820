name: Intervention ROV
base: inspection

equipment:
  manipulator: {reach: 0.6}  # beyond the nose
