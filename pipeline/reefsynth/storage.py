"""Folders that may be on a disk or in an S3 bucket. Both answer to pathlib's methods."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from reefsynth.files import replacing
from reefsynth_library.errors import ReefsynthError


def locate(where: str | Path) -> Path:
    if "://" not in (text := str(where)):
        return Path(where).expanduser().resolve()
    if not text.startswith("s3://"):
        raise ReefsynthError(f"{text.partition(':')[0]}:// is not supported; give a folder or an s3:// URL")
    if "@" in (bucket := text.split("/")[2]):
        raise ReefsynthError("keys do not go in an s3:// URL; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    try:
        from upath import UPath

        path = UPath(text.rstrip("/"), use_listings_cache=False)  # other machines write there too
        path.fs.call_s3("head_bucket", Bucket=bucket)
    except ImportError:
        raise ReefsynthError('s3:// needs an extra; in the clone, run: pip install ".[s3]"') from None
    except Exception as error:  # botocore's errors have no base in common with s3fs's
        raise ReefsynthError(f"cannot open s3://{bucket} ({error}); check the bucket and the AWS_* settings") from None
    return cast(Path, path)


def remote(path: Path) -> bool:
    return not isinstance(path, Path)


def store(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, as an upload is by nature."""
    if remote(path):
        path.write_bytes(content)
    else:
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def files_under(folder: Path) -> Iterator[tuple[str, int]]:
    """Each file's path from the folder, and its size."""
    if remote(folder):
        bucket: Any = folder
        for name, details in bucket.fs.find(bucket.path, detail=True).items():
            yield name.removeprefix(bucket.path.rstrip("/") + "/"), details["size"]
    else:
        files = (path for path in folder.rglob("*") if path.is_file())
        yield from ((path.relative_to(folder).as_posix(), path.stat().st_size) for path in files)
