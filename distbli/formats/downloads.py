"""fastText's published vectors and the MUSE dictionaries, fetched on request into a folder."""

import gzip
import json
import os
import re
import shutil
import tempfile
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException, IncompleteRead, InvalidURL
from typing import IO, Any, TypeVar

from distbli.core.errors import ConfigError, InputError
from distbli.core.words import normalise_word
from distbli.formats import limits, locations
from distbli.formats.locations import Location

PUBLISHER = "https://dl.fbaipublicfiles.com"
RETRY_SECONDS = (1.0, 3.0, 9.0, 27.0)
_TIMEOUT_SECONDS = 60
_RECORD_VERSION = 1
_LANGUAGE = re.compile(r"[a-z]{2,12}(_[a-z]{2,12}){0,2}")
_HEADER = re.compile(rb"(\d{1,12}) (\d{1,5}) ?\r?\n")
_MUSE_ENDINGS = (".5000-6500.txt", ".0-5000.txt", ".txt")

# Called with a file's name, the work done and the work in all (0 when unknown).
Progress = Callable[[str, int, int], None]
T = TypeVar("T")


@dataclass(frozen=True)
class Collection:
    """A published set of files: their path on the server, and the terms of their use."""

    path: str
    licence: str
    credit: str
    page: str

    def note(self) -> str:
        """The licence, credit and source as three lines of text."""
        return f"Licence: {self.licence}\nCredit: {self.credit}\nSource: {self.page}\n"


_SHARE_ALIKE = "CC BY-SA 3.0, https://creativecommons.org/licenses/by-sa/3.0/"
COLLECTIONS = {
    "crawl": Collection(
        "fasttext/vectors-crawl/cc.{}.300.vec.gz",
        _SHARE_ALIKE,
        "Grave, Bojanowski, Gupta, Joulin and Mikolov, Learning Word Vectors for 157 Languages",
        "https://fasttext.cc/docs/en/crawl-vectors.html",
    ),
    "wiki": Collection(
        "fasttext/vectors-wiki/wiki.{}.vec",
        _SHARE_ALIKE,
        "Bojanowski, Grave, Joulin and Mikolov, Enriching Word Vectors with Subword Information",
        "https://fasttext.cc/docs/en/pretrained-vectors.html",
    ),
    "muse": Collection(
        "arrival/dictionaries/{}",
        "CC BY-NC 4.0 (non-commercial use only), https://creativecommons.org/licenses/by-nc/4.0/",
        "Conneau, Lample, Ranzato, Denoyer and Jégou, Word Translation Without Parallel Data",
        "https://github.com/facebookresearch/MUSE",
    ),
}


def cache_folder(collection: str) -> str:
    """Where a collection is kept unless the user names a folder."""
    return locations.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "distbli", collection)


def check_name(name: str, collection: str) -> None:
    """Refuse what is not a language code, or for MUSE a pair of them."""
    parts, example = (2, "pair such as fr-en") if collection == "muse" else (1, "code such as fr")
    codes = name.split("-")
    if len(codes) != parts or not all(map(_LANGUAGE.fullmatch, codes)):
        raise ConfigError(f"{name!r} is not a language {example}")


def download_vectors(
    language: str,
    folder: Location,
    collection: str,
    max_words: int,
    progress: Progress,
    mirror: str,
) -> str:
    """Fetch a language's top `max_words` words unless `folder` has them; return their location."""
    check_name(language, collection)
    if max_words < 1:
        raise ConfigError(f"--max-words must be at least 1, not {max_words}")
    path = COLLECTIONS[collection].path.format(language)
    name = path.rpartition("/")[2].removesuffix(".gz")
    loc, record = locations.join(folder, name), locations.join(folder, f".{name}.json")
    if _is_cached(loc, record, max_words):
        return loc
    with tempfile.TemporaryFile() as spool:

        def transfer(response: Any) -> tuple[bytes, bool]:
            spool.seek(0)
            spool.truncate()
            stream: Any = gzip.GzipFile(fileobj=response) if path.endswith(".gz") else response
            return _copy_rows(stream, spool, name, max_words, progress)

        header, whole = _fetch(mirror, path, collection, transfer)
        _write_licence(folder, collection)
        spool.seek(0)
        with locations.atomic_output(loc) as output:
            output.write(header)
            shutil.copyfileobj(spool, output)
    facts = {"version": _RECORD_VERSION, "words": limits.MAX_ROWS if whole else max_words}
    locations.write_bytes(record, json.dumps(facts | {"bytes": locations.size(loc)}).encode())
    return loc


def _is_cached(loc: str, record: str, max_words: int) -> bool:
    if not locations.is_file(loc):
        return False
    if locations.is_file(record):
        with locations.reading(record, ValueError, KeyError, TypeError):
            with locations.open_file(record) as file:
                facts = json.loads(file.read())
            if facts["bytes"] == locations.size(loc):
                return bool(facts["words"] >= max_words)
    # It may be the user's own copy of the whole file, which a short one must not replace.
    raise InputError(
        f"{locations.public(loc)}: exists and is not the file that distbli downloaded; move it "
        "away to fetch it again"
    )


def _copy_rows(
    source: IO[bytes], output: IO[bytes], name: str, max_words: int, progress: Progress
) -> tuple[bytes, bool]:
    """Copy rows up to `max_words`; return a header for them, and whether they were all."""
    first = source.readline(limits.MAX_LINE_LENGTH)
    if not first:
        raise IncompleteRead(first)
    if not (header := _HEADER.fullmatch(first)):
        raise InputError(f"{name}: the server sent something other than word vectors")
    claimed, dimensions = int(header[1]), int(header[2])
    rows, words = 0, set[str]()
    while rows < claimed and len(words) < max_words:
        line = source.readline(limits.MAX_LINE_LENGTH)
        rows += 1
        if len(line) < limits.MAX_LINE_LENGTH and not line.endswith(b"\n"):
            raise IncompleteRead(line)
        # Capitals make about one row in three a repeat; an endless run of them is no vector file.
        if not line.endswith(b"\n") or line.count(b" ") < dimensions or rows > 10 * max_words + 99:
            raise InputError(
                f"{name}, line {rows + 1}: the server sent a malformed or endless file"
            )
        output.write(line)
        words.add(normalise_word(line[: line.find(b" ")].decode(errors="replace")))
        if rows % 256 == 0:
            progress(name, len(words), min(max_words, claimed))
    progress(name, len(words), len(words))
    return b"%d %d\n" % (rows, dimensions), rows == claimed


def download_dictionary(pair: str, folder: Location, progress: Progress, mirror: str) -> list[str]:
    """Fetch those of MUSE's three dictionaries of `pair` that `folder` lacks; return all three."""
    check_name(pair, "muse")
    return [_download_whole(pair + end, folder, progress, mirror) for end in _MUSE_ENDINGS]


def _download_whole(name: str, folder: Location, progress: Progress, mirror: str) -> str:
    def transfer(response: Any) -> bytes:
        data, expected = bytearray(), response.length or 0
        while chunk := response.read(1 << 16):
            data += chunk
            if len(data) > limits.MAX_LIST_BYTES:
                raise InputError(f"{name}: over the limit of {limits.MAX_LIST_BYTES >> 20} MiB")
            progress(name, len(data), expected)
        if len(data) < expected:
            raise IncompleteRead(bytes(data))
        if not data or re.match(rb"\s*<(!doctype|html|\?xml)", data, re.IGNORECASE):
            raise InputError(f"{name}: the server sent something other than a dictionary")
        return bytes(data)

    loc = locations.join(folder, name)
    if not locations.is_file(loc):
        data = _fetch(mirror, COLLECTIONS["muse"].path.format(name), "muse", transfer)
        _write_licence(folder, "muse")
        locations.write_bytes(loc, data)
    return loc


def _write_licence(folder: Location, collection: str) -> None:
    loc = locations.join(folder, f"LICENCE-{collection}.md")
    locations.write_bytes(loc, COLLECTIONS[collection].note().encode())


def _fetch(mirror: str, path: str, collection: str, transfer: Callable[[Any], T]) -> T:
    """Run `transfer` on the response, from the start again after a failure that may pass."""
    url = f"{mirror.rstrip('/')}/{path}"
    if not url.startswith(("http://", "https://")):
        raise ConfigError(f"the mirror {locations.public(mirror)!r} is not an http(s) address")
    for pause in (0, *RETRY_SECONDS):
        time.sleep(pause)
        try:
            request = urllib.request.Request(url, headers={"User-Agent": "distbli"})
            with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return transfer(response)
        except urllib.error.HTTPError as error:
            error.close()
            cause = f"HTTP {error.code}"
            if error.code < 500 and error.code not in (408, 429):
                raise InputError(
                    f"{locations.public(url)}: not available ({cause}); the published languages "
                    f"are listed at {COLLECTIONS[collection].page}"
                ) from None
        except (IncompleteRead, EOFError):
            cause = "the transfer was cut off"
        except (InvalidURL, ValueError):
            raise ConfigError(f"the mirror {locations.public(mirror)!r} is not valid") from None
        except (OSError, HTTPException, zlib.error) as error:
            cause = " ".join(str(getattr(error, "reason", error)).split())
    tries = len(RETRY_SECONDS) + 1
    raise InputError(f"{locations.public(url)}: gave up after {tries} tries: {cause}")
