"""Folders that may be on a disk, in an S3 bucket or on a web server. All answer to pathlib's methods."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

from reefsynth.files import replacing
from reefsynth_library.errors import ReefsynthError


def locate(where: str | Path, *, reading: bool = False) -> Path:
    """A web server will do for `reading`."""
    scheme, is_url, rest = (text := str(where)).partition("://")
    if not is_url or scheme == "file":
        return Path(unquote(rest) if is_url else where).expanduser().resolve()
    if scheme not in ("s3", *("http", "https") * reading):
        raise ReefsynthError(f"{scheme}:// is not supported here; give a folder or an s3:// URL")
    if "@" in (bucket := rest.partition("/")[0]) or "?" in rest:
        raise ReefsynthError("keys do not go in a URL; for S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    try:
        from upath import UPath

        path = UPath(text.rstrip("/"), use_listings_cache=False)  # other machines write there too
        if scheme == "s3":
            path.fs.call_s3("head_bucket", Bucket=bucket)
    except ImportError:
        raise ReefsynthError('a URL needs an extra; in the clone, run: pip install ".[s3]"') from None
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
