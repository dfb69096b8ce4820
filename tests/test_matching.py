from dataclasses import astuple

import cv2
import numpy as np
import pytest

import reefsynth
from helpers import cli, write_spec
from reefsynth.matching import measure, read_looks


@pytest.mark.parametrize("sigma", [1.0, 2.0, 3.5])
def test_blur_is_recovered_from_edges(sigma):
    squares = np.kron(np.indices((6, 8)).sum(axis=0) % 2, np.ones((80, 80))) * 0.3 + 0.1
    srgb = 255 * (1.055 * cv2.GaussianBlur(squares, (0, 0), sigma) ** (1 / 2.4) - 0.055)
    look = measure(np.dstack([srgb] * 3).round().astype(np.uint8))
    assert look.blur_px == pytest.approx(sigma, abs=0.4)
    assert (look.red, look.blue, look.haze) == pytest.approx((1, 1, 0.4), abs=0.02)


def test_a_matched_build_looks_like_the_photos(tmp_path):
    calls = """oyster_bed(density=300, side=3); cruise(altitude=0.4);
    set_water(colour=olive, visibility=1.6, depth=1.5);
    set_camera(fov=55, exposure=0.8, blur=2, white_balance=0, contrast=1.2)"""
    photos = reefsynth.build(write_spec(tmp_path / "site.json", calls), workdir=tmp_path, scenes=3, frames=2).root
    assert cli("match", photos / "images", "--scenes", 3, "--frames", 2, "--out", "out", cwd=tmp_path).returncode == 0
    wanted, got = (
        np.median([astuple(look) for group in read_looks(root / "images") for look in group], axis=0)
        for root in (photos, tmp_path / "out")
    )
    assert np.all(np.abs(got - wanted) < (0.1, 0.06, 0.12, 0.7, 0.25))


def test_a_folder_with_no_photos_or_a_broken_one_is_named(tmp_path):
    with pytest.raises(reefsynth.ReefsynthError, match="not a folder of photos"):
        read_looks(tmp_path)
    (tmp_path / "dive.JPG").write_bytes(b"not a photo")
    with pytest.raises(reefsynth.ReefsynthError, match=r"dive\.JPG: cannot be read"):
        read_looks(tmp_path)
