"""A vehicle in six degrees of freedom, after Fossen, under a PID controller that knows the true state."""

import math
from collections import namedtuple

import numba
import numpy as np

from reefsynth_library.faults import Fault
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Track
from reefsynth_library.sea import Sea
from reefsynth_library.vectors import Vector, cross, dot
from reefsynth_library.vehicle import GRAVITY_M_S2, Vehicle

STEP_S, STEPS_A_KNOT, KNOTS_AT_ONCE = 0.005, 8, 5000
KNOT_S = STEP_S * STEPS_A_KNOT
THRUSTER_LAG_S = 0.05
# Proportional, integral and derivative gains, as accelerations, so that they suit a vehicle of any size.
GAINS = np.array([[6.75, 3.4, 4.5]] * 3 + [[40, 30, 10]] * 3)
LEASH_M = 0.5  # a greater error pulls no harder
CONTACT = 400.0, 30.0  # the stiffness and damping of the bottom, for each kilogram
# When the thrusters cannot do it all, attitude comes first, then height, then headway.
PRIORITIES = np.array([[0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0]], float)

Model = namedtuple("Model", "inertia linear quadratic lift righting allocation mixer ahead astern")


def model_of(vehicle: Vehicle) -> Model:
    body, thrusters = vehicle.body, vehicle.thrusters.values()
    return Model(
        np.r_[[body.mass] * 3, body.inertia] + body.added_mass,
        np.array(body.linear_damping, float),
        np.array(body.quadratic_damping, float),
        body.buoyancy_n - body.mass * GRAVITY_M_S2,
        tuple(body.buoyancy_n * arm for arm in body.centre_of_buoyancy),
        np.ascontiguousarray(vehicle.allocation),
        np.linalg.pinv(vehicle.allocation, 1e-3),
        np.array([each.ahead for each in thrusters], float),
        np.array([each.astern for each in thrusters], float),
    )


def simulate(vehicle: Vehicle, commanded: Track, floor: Floats, sea: Sea, fault: Fault) -> tuple[Track, Floats]:
    """The track that it flies, and at each of its knots the (2, thrusters) newtons that were asked for and given.

    `floor` is the lowest that its centre can be at each of the commanded times.
    """
    model, t = model_of(vehicle), np.arange(math.ceil(commanded.t[-1] / KNOT_S) + 2) * KNOT_S
    poses, thrust, integral = np.empty((len(t), 7)), np.zeros(len(vehicle.thrusters)), np.zeros(6)
    thrusts = np.zeros((len(t), 2, len(thrust)), np.float32)
    for first in range(0, len(t) - 1, KNOTS_AT_ONCE):  # which keeps memory level
        own = t[first : first + KNOTS_AT_ONCE + 1]
        wanted = commanded.motion(own)
        water = sea.velocity(own, wanted.pose.position)
        if not first:  # it is under way already
            start = wanted.pose[0]
            state = np.r_[start.numbers, (wanted.velocity[0] - water[0]) @ start.rotation, wanted.spin[0]]
            poses[0] = state[:7]
        turning = wanted.pose.turned(wanted.spin)
        orders = np.column_stack(
            [
                *(wanted.pose.position, commanded.quaternions(own), wanted.velocity, turning),
                *(wanted.acceleration, np.gradient(turning, KNOT_S, axis=0), water, np.interp(own, commanded.t, floor)),
            ]
        )
        working = np.ascontiguousarray(1.0 - fault.thrust_lost(vehicle, own))
        _fly(model, orders, working, (state, thrust, integral), poses[first + 1 :], thrusts[first + 1 :])
    return Track(t, poses), thrusts


@numba.njit(cache=True, nogil=True)
def _fly(
    model: Model, orders: np.ndarray, working: np.ndarray, memory: tuple, poses: np.ndarray, thrusts: np.ndarray
) -> None:
    """`state` is the pose, and then the velocity through the water and the spin, both along the body's axes."""
    state, thrust, integral = memory
    order, wrench, scratch = np.empty(orders.shape[1]), np.empty(6), np.empty((3, 6))
    demand = np.empty((2, len(thrust)))
    for knot in range(len(orders) - 1):
        for step in range(STEPS_A_KNOT):
            for i in range(len(order)):
                order[i] = orders[knot, i] + (orders[knot + 1, i] - orders[knot, i]) * step / STEPS_A_KNOT
            _control(model, order, state, integral, wrench, scratch)
            _allocate(model, wrench, demand, integral, scratch[0])
            for i in range(len(thrust)):
                thrust[i] += (working[knot, i] * demand[0, i] - thrust[i]) * STEP_S / THRUSTER_LAG_S
            advance(model, state, thrust, _at(order, 19), order[22], wrench)
        for i in range(7):
            poses[knot, i] = state[i]
        for i in range(len(thrust)):
            thrusts[knot, 0, i], thrusts[knot, 1, i] = demand[0, i], thrust[i]


@numba.njit(cache=True)
def _control(
    model: Model, order: np.ndarray, state: np.ndarray, integral: np.ndarray, wrench: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill `wrench` with what the route needs in still water, plus feedback, and scratch[0] with the errors."""
    error, pace, push = scratch[0], scratch[1], scratch[2]
    for i in range(3):
        error[i] = min(max(order[i] - state[i], -LEASH_M), LEASH_M)
    # The small turn, about the world's axes, from the attitude that it has to the one that is wanted.
    across, side = cross(_at(state, 4), _at(order, 4)), order[3] * state[3] + dot(_at(order, 4), _at(state, 4))
    for i in range(3):
        error[3 + i] = math.copysign(2, side) * (state[3] * order[4 + i] - order[3] * state[4 + i] + across[i])
    for part in (0, 3):
        moving = _turned(state, _at(state, 7 + part), 1)
        for i in range(part, part + 3):
            lag = order[7 + i] - moving[i - part] - (0 if part else order[19 + i])
            push[i] = order[13 + i] + GAINS[i, 0] * error[i] + GAINS[i, 1] * integral[i] + GAINS[i, 2] * lag
        own_pace, own_push = _turned(state, _at(order, 7 + part), -1), _turned(state, _at(push, part), -1)
        for i in range(3):
            pace[part + i], push[part + i] = own_pace[i], own_push[i]
    _passive(model, state, pace, 0, wrench)
    for i in range(6):
        wrench[i] = model.inertia[i] * push[i] - wrench[i]


@numba.njit(cache=True)
def _allocate(model: Model, wrench: np.ndarray, demand: np.ndarray, integral: np.ndarray, error: np.ndarray) -> None:
    """Fill demand[0] with each thruster's share of as much of the wrench as they can give."""
    total, extra = demand[0], demand[1]
    total[:] = 0
    for tier in range(len(PRIORITIES)):
        share = 1.0
        for j in range(len(total)):
            extra[j] = 0
            for i in range(6):
                extra[j] += model.mixer[j, i] * wrench[i] * PRIORITIES[tier, i]
            if abs(extra[j]) > 1e-6:
                share = min(share, ((model.ahead[j] if extra[j] > 0 else -model.astern[j]) - total[j]) / extra[j])
        for j in range(len(total)):
            total[j] += max(share, 0) * extra[j]
        for i in range(6):  # an integral that grew while the thrusters were flat out would overshoot afterwards
            integral[i] += PRIORITIES[tier, i] * error[i] * STEP_S * (share == 1)
    for i in range(3, 6):  # nor may it grow for ever about an axis that no thruster turns
        integral[i] = min(max(integral[i], -1), 1)


@numba.njit(cache=True)
def _passive(model: Model, state: np.ndarray, speeds: np.ndarray, first: int, wrench: np.ndarray) -> None:
    """Drag, buoyancy and the Coriolis terms, at the six speeds from `first`."""
    m, v, w = model.inertia, _at(speeds, first), _at(speeds, first + 3)
    momentum, spin = (m[0] * v[0], m[1] * v[1], m[2] * v[2]), (m[3] * w[0], m[4] * w[1], m[5] * w[2])
    up = _turned(state, (0.0, 0.0, 1.0), -1)
    swing, gyroscopic, munk = cross(w, momentum), cross(w, spin), cross(v, momentum)
    righting = cross(model.righting, up)
    for i in range(3):
        wrench[i] = model.lift * up[i] - swing[i]
        wrench[3 + i] = righting[i] - gyroscopic[i] - munk[i]
    for i in range(6):
        wrench[i] -= (model.linear[i] + model.quadratic[i] * abs(speeds[first + i])) * speeds[first + i]


@numba.njit(cache=True)
def advance(
    model: Model, state: np.ndarray, thrust: np.ndarray, water: Vector, floor: float, wrench: np.ndarray
) -> None:
    """One step of semi-implicit Euler. `wrench` is scratch."""
    _passive(model, state, state, 7, wrench)
    rising = _turned(state, _at(state, 7), 1)[2] + water[2]
    rebound = max(CONTACT[0] * (floor - state[2]) - CONTACT[1] * rising, 0.0) if state[2] < floor else 0.0
    bounce = _turned(state, (0.0, 0.0, rebound), -1)
    for i in range(6):
        for j in range(len(thrust)):
            wrench[i] += model.allocation[i, j] * thrust[j]
        state[7 + i] += STEP_S * (wrench[i] / model.inertia[i] + (bounce[i] if i < 3 else 0))
    moving, axis, spin, w = _turned(state, _at(state, 7), 1), _at(state, 4), _at(state, 10), state[3]
    across = cross(axis, spin)
    for i in range(3):
        state[i] += STEP_S * (moving[i] + water[i])
        state[3] -= STEP_S / 2 * axis[i] * spin[i]
        state[4 + i] += STEP_S / 2 * (w * spin[i] + across[i])
    norm = math.sqrt(state[3] ** 2 + state[4] ** 2 + state[5] ** 2 + state[6] ** 2)
    for i in range(3, 7):
        state[i] /= norm


@numba.njit(cache=True)
def _at(numbers: np.ndarray, first: int) -> Vector:
    return numbers[first], numbers[first + 1], numbers[first + 2]


@numba.njit(cache=True)
def _turned(state: np.ndarray, v: Vector, way: int) -> Vector:
    """From the body's axes to the world's if `way` is 1, and back if it is -1."""
    axis, w = _at(state, 4), way * state[3]
    a = cross(axis, v)
    b = cross(axis, a)
    return v[0] + 2 * (w * a[0] + b[0]), v[1] + 2 * (w * a[1] + b[1]), v[2] + 2 * (w * a[2] + b[2])
