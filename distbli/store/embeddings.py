"""What `distbli embed` writes: `<lang>.vec`, and in a hidden folder what it resumes from."""

from dataclasses import asdict, dataclass
from typing import Generic, TypeVar

from distbli.core.errors import StoreError
from distbli.formats import locations
from distbli.store.folder import RunFolder
from distbli.store.records import check_version
from distbli.store.schemas import VERSION_KEY

State = TypeVar("State")
_HIDDEN = ".distbli"
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True)
class Trained:
    """What a `.vec` file was made from."""

    files_key: str  # changes when a file of the text is saved again
    content_key: str  # changes only when the vectors would
    tokens: int
    words: int
    seconds: float
    size: int = 0  # of the file, to tell it from one that the user has put in its place


@dataclass(frozen=True)
class Checkpoint(Generic[State]):
    """Training as it stood after a step, for the text and settings of `content_key`."""

    content_key: str
    seconds: float
    training: State


class VectorsFolder:
    """The `out` of `distbli embed`."""

    def __init__(self, out: str) -> None:
        self.location = locations.absolute(out)
        if locations.is_file(self.location):
            raise StoreError(f"{locations.public(out)} is a file, not a folder for vectors")
        self._hidden = RunFolder(locations.join(self.location, _HIDDEN))

    def file(self, language: str) -> str:
        """The location of a language's `.vec` file."""
        return locations.join(self.location, f"{language}.vec")

    def trained(self, language: str) -> Trained | None:
        """The record of the language's file. One that training did not write is refused."""
        if not locations.is_file(file := self.file(language)):
            return None
        if self._hidden.has_file(f"{language}.json"):
            record = self._hidden.read_json(f"{language}.json")
            check_version(record[VERSION_KEY], self._hidden.name)
            if (trained := Trained(**record["trained"])).size == locations.size(file):
                return trained
        if self._hidden.has_record(_CHECKPOINTS, language):
            return None  # stopped between the file and its record
        raise StoreError(
            f"{locations.public(file)} was not written by `distbli embed`, or has been edited: "
            "move it away, or choose another out"
        )

    def checkpoint(
        self, language: str, content_key: str, kind: type[State]
    ) -> Checkpoint[State] | None:
        """The language's checkpoint, unless it is missing, damaged or from other content."""
        found = self._hidden.find_record(_CHECKPOINTS, language, Checkpoint[kind])  # type: ignore[valid-type]
        return found if found and found.content_key == content_key else None

    def write_checkpoint(self, language: str, checkpoint: Checkpoint[State]) -> None:
        """Replace the language's checkpoint."""
        self._hidden.write_record(_CHECKPOINTS, language, checkpoint)

    def mark_trained(self, language: str, trained: Trained) -> None:
        """Record what the language's file was made from, and drop its checkpoint."""
        record = asdict(trained) | {"size": locations.size(self.file(language))}
        self._hidden.write_json({"trained": record}, f"{language}.json")
        if self._hidden.has_file(_CHECKPOINTS, f"{language}.npz"):
            self._hidden.delete(_CHECKPOINTS, f"{language}.npz")
