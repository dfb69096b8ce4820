# Metres, kilograms, seconds, newtons and degrees. x is forward, y to port and z up, from the centre of mass.
name: BlueROV2 Heavy

# As identified by von Benzon et al. (2022). Lists of six are surge, sway, heave, roll, pitch and yaw.
body:
  size: [0.457, 0.575, 0.254]
  mass: 13.5
  volume: 0.0134
  centre_of_buoyancy: [0, 0, 0.01]
  inertia: [0.26, 0.23, 0.37]
  added_mass: [6.36, 7.12, 18.68, 0.189, 0.135, 0.222]
  linear_damping: [13.7, 0, 33.0, 0, 0.8, 0]
  quadratic_damping: [141, 217, 190, 1.19, 0.47, 1.5]

# T200s at 16 V.
thrusters:
  bow_port: {at: [0.14, 0.092, 0], direction: [1, -1, 0], ahead: 50, astern: 40.2}
  bow_starboard: {at: [0.14, -0.092, 0], direction: [1, 1, 0], ahead: 50, astern: 40.2}
  stern_port: {at: [-0.15, 0.092, 0], direction: [1, 1, 0], ahead: 50, astern: 40.2}
  stern_starboard: {at: [-0.15, -0.092, 0], direction: [1, -1, 0], ahead: 50, astern: 40.2}
  lift_port: {at: [0.118, 0.215, 0.064], direction: [0, 0, 1], ahead: 50, astern: 40.2}
  lift_starboard: {at: [0.118, -0.215, 0.064], direction: [0, 0, 1], ahead: 50, astern: 40.2}
  lift_stern_port: {at: [-0.118, 0.215, 0.064], direction: [0, 0, 1], ahead: 50, astern: 40.2}
  lift_stern_starboard: {at: [-0.118, -0.215, 0.064], direction: [0, 0, 1], ahead: 50, astern: 40.2}

# A description sets whatever a camera leaves open (tilt, fov, size, port), and can switch on any `record: false`.
cameras:
  main: {at: [0.2, 0, 0]}
  left: {at: [0.2, 0.05, 0], record: false}
  right: {at: [0.2, -0.05, 0], record: false}
  forward: {at: [0.2, 0, 0.06], tilt: 0, record: false}
  down: {at: [0.05, 0, -0.1], tilt: -90, record: false}

lamps:
  port: {at: [0.2, 0.17, 0.04], lumens: 1500, beam: 135}
  starboard: {at: [0.2, -0.17, 0.04], lumens: 1500, beam: 135}
  down_port: {at: [0.05, 0.17, -0.07], lumens: 1500, beam: 135, camera: down}
  down_starboard: {at: [0.05, -0.17, -0.07], lumens: 1500, beam: 135, camera: down}

sensors:
  imu: {at: [0.05, 0, 0.06], rate: 100, grade: stock, record: false}
  pressure: {at: [-0.17, 0, 0.06], rate: 10, record: false}  # Bar30
  dvl: {at: [-0.12, 0, -0.08], rate: 10, beam_angle: 22.5, max_range: 50, record: false}  # Water Linked A50
  altimeter: {at: [-0.02, 0.1, -0.08], rate: 10, max_range: 50, record: false}
  multibeam: {at: [-0.05, 0, -0.08], rate: 10, swath: 80, beams: 64, record: false}
  sonar: {at: [0.2, 0, -0.07], tilt: -20, fan: 130, aperture: 20, beams: 256, bins: 512, record: false}  # Oculus
  telemetry: {rate: 10, record: false}

depth_rating: 100
