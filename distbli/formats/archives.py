"""The files inside a zip or tar archive, and which of them holds the data."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from typing import Any

from distbli.core.errors import InputError

_HIDDEN = re.compile(r"(^|/)(\.[^/]*$|__MACOSX/)")
_DOCUMENTATION = re.compile(
    r"(^|/)(readme|licen[cs]e|copying|notice|citation|changelog|meta(data)?\.|thumbs\.db|desktop\.ini)"
    r"[^/]*$|\.(json|ya?ml|md|pdf|html?|md5|sha\d*|log|bib)$",
    re.IGNORECASE,
)
# A tar has no index, so to list more would be to unpack all of it.
_LISTED_TAR_BYTES = 16 << 20


def is_data(member: str) -> bool:
    """Whether a member may be what the archive was made for, and not its licence or the like."""
    return not (member.endswith("/") or _HIDDEN.search(member) or _DOCUMENTATION.search(member))


def tar_members(unpacked: Any) -> Iterator[str]:
    """The names of the files that begin near the start of a tar stream."""
    archive = tarfile.open(fileobj=unpacked, mode="r|")  # noqa: SIM115
    for entry in archive:
        if entry.isfile():
            yield entry.name
        if archive.offset > _LISTED_TAR_BYTES:
            return


def choose_member(members: list[str], name: str) -> str:
    """The one file to read among the `members` of the archive `name`. Several are an error."""
    visible = [path for path in members if not path.endswith("/") and not _HIDDEN.search(path)]
    data = list(filter(is_data, visible)) or visible
    # fastText's wiki.<lang>.zip holds the same vectors twice, as .vec and as .bin.
    for suffix in (".vec", ".bin", ""):
        if len(matches := [path for path in data if path.endswith(suffix)]) == 1:
            return matches[0]
    raise InputError(f"{name}: holds {len(data)} files {data[:5]}; unpack the one to read")


def open_zip_member(archive: zipfile.ZipFile, member: str, name: str) -> Any:
    """A stream of one member of the zip archive `name`."""
    if archive.getinfo(member).flag_bits & 1:
        raise InputError(f"{name}: the archive is encrypted; unpack it first")
    return archive.open(member)


def open_tar_member(unpacked: Any, member: str) -> Any:
    """A stream of one member of a tar stream. As for a zip, an absent one is a KeyError."""
    archive = tarfile.open(fileobj=unpacked, mode="r|")  # noqa: SIM115
    for entry in archive:
        if entry.isfile() and entry.name == member:
            return archive.extractfile(entry)
    raise KeyError(member)
