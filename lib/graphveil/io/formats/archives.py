"""Compressed files. None is unpacked past the size limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from graphveil.io.formats import parsed

_STREAMS: dict[str, tuple[Callable, Callable[[bytes], bytes]]] = {
    ".gz": (gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    ".bz2": (bz2.open, bz2.compress),
    ".xz": (lzma.open, partial(lzma.compress, preset=1)),
}
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.)|/$")
_DOCUMENT = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$", re.I)


class Unpacked(NamedTuple):
    """``suffix`` is that of the file inside. ``pack`` compresses other content in the same way."""

    content: bytes
    suffix: str
    pack: Callable[[bytes], bytes]
    skipped: list[str]


def unpack(file: Any, name: str) -> Unpacked:
    """The content of an open binary file, whose name tells how it is compressed."""
    path = PurePosixPath(name.lower())
    if path.suffix == ".zip":
        return _unzip(file)
    if path.suffix in _STREAMS:
        open_stream, compress = _STREAMS[path.suffix]
        return Unpacked(_within_limit(open_stream(file)), PurePosixPath(path.stem).suffix, compress, [])
    return Unpacked(_within_limit(file), path.suffix, bytes, [])


def check_zip(content: bytes) -> None:
    """For the formats that are zip archives inside: Excel and NumPy."""
    parsed.check_unpacked(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()))


def _unzip(file: Any) -> Unpacked:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not _CLUTTER.search(name)]
    documents = [name for name in names if _DOCUMENT.search(name)]
    others = [name for name in names if name not in documents]
    # A collection often puts a description, such as karate.txt, beside karate.gml. Only the user can tell which it is.
    if len(others) != 1:
        raise ValueError(f"it holds {len(others)} files, not one ({', '.join(others[:8])}); unpack it first")
    inner = PurePosixPath(others[0])

    def pack(content: bytes) -> bytes:
        sink = io.BytesIO()
        with zipfile.ZipFile(sink, "w") as copy:
            copy.writestr(zipfile.ZipInfo(inner.name), content, zipfile.ZIP_DEFLATED)
        return sink.getvalue()

    skipped = [f"the file {name}" for name in documents]
    return Unpacked(_within_limit(archive.open(others[0])), inner.suffix.lower(), pack, skipped)


def _within_limit(stream: Any) -> bytes:
    content = stream.read(parsed.MAX_BYTES + 1)
    parsed.check_unpacked(len(content))
    if not content or content.isspace():
        raise ValueError("it is empty")
    return content
