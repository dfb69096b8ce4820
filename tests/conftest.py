import pytest
from hypothesis import settings

import reefsynth
from helpers import write_spec
from reefsynth.rendering.renderer import Renderer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

BED = """oyster_bed(count=3000, side=4); scatter(kind=rock, count=6, side=4); scatter(kind=grass, count=20, side=4);
orbit(radius=1, altitude=0.8); set_roll(angle=8); set_camera(tilt=-65); set_water(visibility=2 to 6 m)"""
DIVE = """oyster_bed(count=900, side=4); scatter(kind=rock, count=8, side=5); set_bot_position(at=(-2.5, 0, 0.8));
travel(to=(-0.5, 0.3)); travel(to=(0, 2)); set_motion(current=0.2, swell=0.3); set_seabed(material=gravel);
set_water(visibility=4 to 8); set_camera(tilt=-50, rate=0.4)"""
SURVEY = {
    "dense": """oyster_bed(count=2500, side=4, dead=0.4, clumped=0); set_bot_position(at=(-0.6, 0, 1.3));
        set_bot_position(at=(0.2, 0.2, 1.3)); set_camera(looking=down, fov=95); set_water(visibility=20)""",
    "ported": """oyster_bed(count=500, side=3); scatter(kind=rock, count=9, side=3); set_bot_position(at=(-1.5, 0, 1));
        set_bot_position(at=(-1, 0, 1)); set_bot_position(at=(-1, 0.3, 1.2)); set_yaw(angle=10);
        set_camera(tilt=-60, port=flat); set_water(visibility=8)""",
    "bare": "set_seabed(material=sand)",
}


WITH_THE_MODEL = ("test_chat", "test_dives", "test_embedded", "test_extending")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share one worker. So do all that use the model, which reads its instructions once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("model" if item.path.stem in WITH_THE_MODEL else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        for name in ("PREFECT_API_URL", "REEFSYNTH_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def renderer(tmp_path_factory):
    with Renderer(2, tmp_path_factory.mktemp("logs") / "blender.log") as session:
        yield session


@pytest.fixture(scope="session")
def bed(tmp_path_factory):
    """A real build: two scenes on a turning route, each of two shards, in two waters."""
    work = tmp_path_factory.mktemp("bed")
    return reefsynth.build(
        write_spec(work / "bed.json", BED), workdir=work, scenes=2, frames=26, size="160x120", waters=2
    )


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """Three small scenes, one in each split: a dense bed, rocks through a flat port, and bare sand."""
    work = tmp_path_factory.mktemp("survey")
    for name, calls in SURVEY.items():
        write_spec(work / f"{name}.json", calls)
    rows = "spec,split\ndense.json,train\nported.json,val\nbare.json,test"
    (work / "survey.csv").write_text(rows)
    return reefsynth.build(work / "survey.csv", workdir=work, scenes=1, frames=4, size="480x360", quality="draft")


@pytest.fixture(scope="session")
def dive(tmp_path_factory):
    """One scene through a current and a swell, in two waters, with three cameras and every sensor."""
    work = tmp_path_factory.mktemp("dive")
    spec, sensors = write_spec(work / "dive.json", DIVE), "all, stereo, down"
    return reefsynth.build(spec, workdir=work, scenes=1, size="320x240", waters=2, sensors=sensors)
