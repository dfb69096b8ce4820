# A BlueROV2 as it comes: one camera, an IMU and a pressure sensor, and a pilot to fly it.
name: Bare ROV
base: bluerov2

cameras: {left: remove, right: remove, forward: remove, down: remove}
lamps: {down_port: remove, down_starboard: remove}
sensors: {dvl: remove, altimeter: remove, multibeam: remove, sonar: remove}
