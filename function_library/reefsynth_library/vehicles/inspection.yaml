# A Heavy that can navigate, map and search by itself. It has no manipulator.
name: Inspection ROV
base: heavy

cameras:
  main: remove
  left: {record: true}
  right: {record: true}

sensors:
  imu: {grade: mid}
  pressure: {record: true}
  dvl: {scale_error: 0.1%}
  altimeter: {record: true}
  multibeam: {record: true}
  # An upright fan that looks ahead.
  profiler: {type: multibeam, at: [0.22, 0, 0.06], yaw: -90, roll: 90, swath: 80, beams: 64, max_range: 8}
  telemetry: {record: true}

software: [navigation_filter, path_planner, slam, anode_detector]
