import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import constants
from scipy.spatial.transform import Rotation

from helpers import scene_of, spec_of
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions.table import FUNCTIONS
from reefsynth_library.kinds import STATES
from reefsynth_library.objects import attitudes, of_kind, rotation_matrices
from reefsynth_library.quantity import Measure
from reefsynth_library.spec import Spec, read_spec


def xy(scene, kind):
    return scene.objects["position"][of_kind(scene.objects, kind), :2]


@pytest.mark.parametrize(
    ("unit", "written", "low", "high"),
    [
        ("m", "5 ft", 5 * constants.foot, 5 * constants.foot),
        ("m", "3 Inches", 3 * constants.inch, 3 * constants.inch),
        ("m", "50 cm to 2 m", 0.5, 2),
        ("m", "4 to 1m", 1, 4),
        ("m/s", "2 knots", 2 * constants.knot, 2 * constants.knot),
        ("/m2", "1/ft2", constants.foot**-2, constants.foot**-2),
        ("share", "10 to 30%", 0.1, 0.3),
        ("deg", -30, -30, -30),
    ],
)
def test_quantities_convert_to_base_units(unit, written, low, high):
    quantity = Measure(unit, -1e3, 1e3).parse(written)
    assert (quantity.low, quantity.high) == pytest.approx((low, high))


@pytest.mark.parametrize("written", ["nan", math.inf, True, "2 kg", "2 m/s", "1,5", "", [1, 2], "-1 m", "1e999"])
def test_bad_quantities_are_refused(written):
    with pytest.raises(ValidationError):
        Spec(program=[{"function": "set_water", "visibility": written}])


@given(st.floats(-179, 179), st.floats(-89, 89), st.floats(-179, 179))
def test_attitude_is_yaw_then_nose_up_then_starboard_down(yaw, pitch, roll):
    rotation = rotation_matrices((yaw, pitch, roll))
    assert rotation == pytest.approx(Rotation.from_euler("ZYX", [yaw, -pitch, roll], degrees=True).as_matrix())
    assert attitudes(rotation) == pytest.approx([yaw, pitch, roll], abs=1e-6)
    assert rotation[2, 0] * pitch >= 0


def test_chatsims_nine_functions_work_under_their_own_names():
    scene = scene_of(
        """put_object(kind=rock, at=(4, 1), yaw=30); put_object(kind=coral, at=(9, 9));
        put_bot_switch(at=get_position(name=rock, distance=2, direction=north), altitude=1, facing=west);
        set_yaw(angle=45); set_pitch(angle=-10); set_roll(angle=5);
        set_bot_position(at=(0, 0, 2)); set_bot_position(at=(-3, 0, 2));
        put_object(kind=oyster, at=get_bot_position()); delete_objects_in_range(x_min=8, x_max=10)"""
    )
    assert scene.objects["position"][:, :2] == pytest.approx(np.array([(4, 1), (4, 3), (-3, 0)]))
    assert scene.objects["attitude"][:2, 0].tolist() == [30, 180]
    assert scene.trajectory.position[[0, -1], :2] == pytest.approx(np.array([(0, 0), (-3, 0)]))
    assert np.allclose(scene.trajectory.attitude, (45, -10, 5))


@given(st.integers(1, 400), st.floats(1, 6), st.booleans(), st.integers(0, 99))
def test_a_bed_has_its_count_and_keeps_to_its_area(count, size, disc, seed):
    shape = f"diameter={size}" if disc else f"side={size}"
    offsets = xy(scene_of(f"oyster_bed(count={count}, {shape}, centre=(3, -2), clumped=0.5)", seed), "oyster") - (3, -2)
    assert len(offsets) == count
    assert np.linalg.norm(offsets, 2 if disc else np.inf, axis=1).max() <= size / 2 + 1e-9


def test_density_dead_share_and_size_are_as_said():
    oysters = scene_of("oyster_bed(density=50, width=2, length=10 ft, dead=25%, size=6 to 9 cm)").objects
    assert len(oysters) == round(50 * 2 * 3.048)
    assert np.mean(oysters["state"] != STATES.index("live")) == pytest.approx(0.25, abs=0.01)
    assert 0.06 <= oysters["size"].min() < 0.062 and 0.088 < oysters["size"].max() <= 0.09


def test_patterns():
    assert np.hypot(
        *(xy(scene_of("ring(kind=rock, count=7, diameter=6, centre=(1, 1))"), "rock") - 1).T
    ) == pytest.approx(3)
    grid = xy(scene_of("grid(kind=clam, columns=3, rows=2, spacing=50 cm)"), "clam")
    assert sorted(map(tuple, grid)) == [(x, y) for x in (-0.5, 0, 0.5) for y in (-0.25, 0.25)]
    assert xy(scene_of("line(kind=rock, start=(0, 0), end=(5, 0), spacing=2)"), "rock")[:, 0] == pytest.approx(
        [0, 2, 4]
    )


def test_deletion_takes_only_its_kind_and_area_and_renumbers_nothing():
    calls = "scatter(kind=oyster, count=200, side=6); scatter(kind=rock, count=50, side=6)"
    before, after = scene_of(calls).objects, scene_of(calls + "; delete_objects_in_range(kind=rock, x_min=1)").objects
    kept = ~(of_kind(before, "rock") & (before["position"][:, 0] >= 1))
    assert 200 < kept.sum() < 250
    assert after["id"].tolist() == before["id"][kept].tolist()


def test_a_further_call_or_another_water_moves_no_oyster():
    alone = scene_of("oyster_bed(count=900, side=2)").objects
    more = scene_of("set_water(colour=brown); oyster_bed(count=900, side=2); scatter(kind=stone, count=99)").objects
    for column in ("position", "attitude", "form"):
        assert np.array_equal(alone[column], more[column][:900])
    assert not np.array_equal(alone["position"], scene_of("oyster_bed(count=900, side=2)", 1).objects["position"])


def test_ranges_are_drawn_per_scene_and_recorded():
    scenes = [scene_of("oyster_bed(count=10 to 99); set_water(visibility=1 to 4 m)", seed) for seed in range(8)]
    for scene in scenes:
        water, _, draws = scene.variant(0)
        assert draws["oyster_bed.count"] == len(scene.objects)
        assert 1 <= draws["set_water.visibility"] == water.visibility_m <= 4
    assert len({len(scene.objects) for scene in scenes}) > 4


def test_only_what_was_used_is_recorded_and_stated_shares_are_met():
    scene = scene_of("oyster_bed(count=200, dead=50 to 60%, clumped=100%); cruise(altitude=1)")
    assert np.mean(scene.objects["state"] != STATES.index("live")) == pytest.approx(
        scene.drawn["oyster_bed.dead"], abs=0.01
    )
    assert scene.objects["cemented"].all() and not {"oyster_bed.clumped", "altitude"} & scene.drawn.keys()


def test_objects_with_no_place_keep_apart_and_a_later_setting_wins():
    scene = scene_of(
        "put_object(kind=shipwreck); put_object(kind=rock); set_water(visibility=2); set_water(clarity=clear)"
    )
    assert np.linalg.norm(xy(scene, "rock") - xy(scene, "shipwreck")) > 4
    assert scene.variant(0)[0].visibility_m > 10


def test_water_variants_keep_what_was_said():
    scene = scene_of("set_water(colour=brown); set_water(depth=3)")
    waters = [scene.variant(index)[0] for index in range(4)]
    assert {(water.colour, water.depth_m) for water in waters} == {("brown", 3)}
    assert len({water.visibility_m for water in waters}) == 4


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ("oyster_bed(density=5000, side=1000)", "above the limit"),
        ("oyster_bed(count=90000, side=1)", "do not fit"),
        ("oyster_bed(density=0.1, side=1)", "no oyster at all"),
        ("orbit(centre=get_position(name=coral))", r"call 1 \(orbit\): there is no coral"),
        ("set_light(sky=night); set_lamps(on=false)", "black"),
    ],
)
def test_what_cannot_be_met_is_an_error_not_a_shortfall(calls, cause):
    with pytest.raises(SceneError, match=cause):
        scene_of(calls)


def test_choices_may_be_typed_in_any_case():
    assert spec_of("set_water(colour=Green, jerlov=3c)") == spec_of("set_water(colour=green, jerlov=3C)")


def test_a_spec_survives_saving(tmp_path):
    spec = spec_of("oyster_bed(count=5 to 9, radius=3 ft, centre=(1, 2 ft)); orbit(centre=get_position(name=oyster))")
    (path := tmp_path / "reef.json").write_bytes(b"\xef\xbb\xbf" + spec.dumps().replace("\n", "\r\n").encode())
    assert read_spec(path) == spec
    assert json.loads(spec.dumps())["program"][0]["radius"] == "3 ft"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('{"function": "ring", "kind": "rock", "radius": -3}', ":3: ring radius: -3 is outside"),
        ('{"function": "ring", "kind": "whale"}', ":3: ring kind: there is no 'whale'"),
        ('{"function": "ring", "kind": "rock", "radios": 3}', ":3: ring radios: no such field; use one of"),
        ('{"function": "ring", "kind": "rock", "radius": 1, "diameter": 3}', ":3: ring: radius and diameter"),
        ('{"function": "os.system"}', ":3: program: there is no function 'os.system'"),
        ('{"function": "ring", "kind": "rock", "kind": "clam"}', "'kind' is given twice"),
        ('{"function": "ring" "kind"}', ":3: not valid JSON"),
    ],
)
def test_a_bad_spec_names_its_line_and_cause(tmp_path, call, message):
    (path := tmp_path / "reef.json").write_text(f'{{"program": [\n{{"function": "orbit"}},\n{call}\n]}}')
    with pytest.raises(ReefsynthError, match=message):
        read_spec(path)


def test_every_function_and_argument_is_described():
    for function in FUNCTIONS.values():
        assert function.__doc__
        assert all(field.description for name, field in function.model_fields.items() if name != "function")


def test_a_slanting_strip_holds_its_objects_and_its_lanes():
    scene = scene_of("oyster_bed(density=20, width=1, start=(0, 0), end=(6, 8), clumped=0); lawnmower(spacing=0.4)")
    for xy in (scene.objects["position"][:, :2], scene.trajectory.position[:, :2]):
        along, across = xy @ (0.6, 0.8), xy @ (-0.8, 0.6)
        assert -1e-6 < along.min() < 0.5 and 9.5 < along.max() < 10 + 1e-6 and 0.35 < np.abs(across).max() <= 0.5
    assert len(scene.objects) == 200


def test_look_at_faces_a_relocated_target_all_the_way():
    calls = "put_object(kind=rock, at=(9, 9)); put_object(kind=rock, at=(0, -5)); relocate(name=rock, to=(3, 2))"
    scene = scene_of(f"{calls}; travel(to=(6, 0)); look_at(target=get_position(name=rock))")
    x, y, _ = scene.trajectory.position.T
    assert scene.trajectory.attitude[:, 0] == pytest.approx(np.degrees(np.arctan2(2 - y, 3 - x)), abs=1)
    first = scene_of(f"{calls}; put_object(kind=coral, at=get_position(name=rock, which=first))")
    assert first.objects["position"][:, :2].tolist() == [[9, 9], [3, 2], [9, 9]]
