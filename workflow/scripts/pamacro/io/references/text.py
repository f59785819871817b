"""The lines of a reference file, streamed, whether it is plain, gzipped or in a zip archive."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pamacro.errors import InputError


def lines(path: Path, member: str = "") -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. `member` names a file in a folder or an archive."""
    try:
        with io.TextIOWrapper(_open(path, member), encoding="utf-8-sig", errors="replace") as text:
            for number, line in enumerate(text, 1):
                if not line.isspace():
                    yield number, line.rstrip("\n")
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}); check the path, or download it again") from None


def _open(path: Path, member: str) -> IO[bytes] | gzip.GzipFile:
    if path.is_dir():
        return (path / member).open("rb")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if magic != b"PK\x03\x04":
        return path.open("rb")
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        chosen = [name for name in files if member in ("", Path(name).name)]
        if len(chosen) != 1:
            raise InputError(f"{path} should hold one {member or 'text file'}, but holds {files[:5]}")
        return archive.open(chosen[0])
