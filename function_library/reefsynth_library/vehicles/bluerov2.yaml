# The standard frame. Its two vertical thrusters cannot pitch it.
name: BlueROV2
base: heavy

# No identified set of coefficients is known for this frame, so it keeps the Heavy's added mass and damping.
body:
  size: [0.457, 0.338, 0.254]
  mass: 11
  volume: 0.010884  # 0.2 kg of net lift
  centre_of_buoyancy: [0, 0, 0.05]  # an estimate

thrusters:
  lift_port: {at: [0, 0.109, 0.077]}
  lift_starboard: {at: [0, -0.109, 0.077]}
  lift_stern_port: remove
  lift_stern_starboard: remove
