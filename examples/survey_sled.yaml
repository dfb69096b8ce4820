# A Heavy with a calibrated mapping camera in place of the main one, and what dead reckoning needs.
name: Survey sled
base: heavy
frame_rate: 4 Hz

body:
  mass: 13.7

cameras:
  main: remove
  nadir: {at: [0.1, 0, -10 cm], tilt: -90, width: 640, height: 480, fx: 402, fy: 402, cx: 321.4, cy: 238.9}

sensors:
  imu: {grade: mid, rate: 200}
  dvl: {rate: 5}
  pressure: {record: true}
