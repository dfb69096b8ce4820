"""The work folder and the dataset in a bucket, on a real S3 server: SeaweedFS, if `weed` is on the path."""

import json
import shutil
import subprocess

import httpx
import pytest
import s3fs

import reefsynth
from helpers import cli, write_spec
from prefect_farm import free_port, kill_tree, wait_until
from reefsynth.dataset import writer
from reefsynth.dataset.verify import faults

SMALL = {"scenes": 2, "frames": 3, "size": "64x48", "quality": "draft"}
SECRET = "never-in-a-file"


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    if not shutil.which("weed"):
        pytest.skip("needs weed, from conda-forge's seaweedfs")
    identity = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": SECRET}], "actions": ["Admin"]}
    (config := tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    flags = [
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        f"-s3.config={config}",
        f"-dir={tmp_path}",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=40",
    ]
    command = ["weed", "server", *flags, *(f"-{name}={port}" for name, port in ports.items())]
    with (tmp_path / "weed.log").open("wb") as log:
        server = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url := f"http://127.0.0.1:{ports['s3.port']}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.chdir(tmp_path)
        wait_until(lambda: httpx.get(url), 90)
        (store := s3fs.S3FileSystem(use_listings_cache=False)).mkdir("reef")
        yield store
    finally:
        kill_tree(server)


def test_a_bucket_holds_shards_and_datasets_through_damage_and_failed_rebuilds(bucket, tmp_path, monkeypatch):
    spec, url = write_spec(tmp_path / "bed.json", "scatter(kind=clam, count=80, side=1)"), "s3://reef/work"
    assert reefsynth.build_part("1/2", spec, workdir=url, **SMALL) == 3
    far, near = (reefsynth.build(spec, workdir=work, **SMALL) for work in (url, tmp_path))
    assert far.annotations.equals(near.annotations) and (far[4].mask == near[4].mask).all()
    assert cli("verify", f"{url}/datasets/bed", cwd=tmp_path).stdout == "6 images are sound\n"
    assert not any(SECRET.encode() in content for content in bucket.cat(bucket.find("reef")).values())

    bucket.pipe(f"reef/work/datasets/bed/{far.frames.image[0]}", b"rot")
    bucket.pipe(bucket.glob("reef/work/renders/*/masks/*")[0], b"rot")
    assert len(list(faults(far))) == 1
    assert not list(faults(reefsynth.build(spec, workdir=url, **SMALL)))

    write_spec(spec, "scatter(kind=clam, count=30, side=1)")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(writer, "contact_sheet", lambda *_: 1 / 0)
        reefsynth.build(spec, workdir=url, **SMALL)
    assert len((old := reefsynth.load(far.root)).objects) == 160 and not list(faults(old))
    write_spec(spec, "scatter(kind=clam, count=20, side=1)")
    assert len(reefsynth.build(spec, workdir=url, **SMALL).objects) == 40
    assert len(bucket.find("reef/work/datasets/bed/images")) == 6

    cli("clean", "--unused", "--workdir", url, cwd=tmp_path)
    assert len(bucket.glob("reef/work/renders/*/record.json")) == 2
    bucket.pipe("reef/photos/1.jpg", b"precious")
    assert "not a reefsynth dataset" in cli("build", spec, "--out", "s3://reef/photos", cwd=tmp_path).stderr
    assert "cannot open s3://absent" in cli("build", spec, "--out", "s3://absent/x", cwd=tmp_path).stderr
