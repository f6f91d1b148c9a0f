"""Warnings about a file: one for each kind, with a count and the first place."""

from distbli.core.messages import counted


class Notes:
    """Collects the warnings about the file `name` while it is read."""

    def __init__(self, name: str) -> None:
        self.name, self.unit = name, "line"
        self._counted: dict[str, list[int]] = {}
        self._general: list[str] = []

    def at(self, place: int) -> str:
        """The file's name and this line or row number, to start a message with."""
        return f"{self.name}, {self.unit} {place}"

    def count(self, what: str, place: int) -> None:
        """Record that the problem `what` occurred once more, at this line or row."""
        self._counted.setdefault(what, [0, place])[0] += 1

    def add(self, message: str) -> None:
        """Record a warning about the file as a whole."""
        self._general.append(f"{self.name}: {message}")

    def messages(self) -> tuple[str, ...]:
        """One warning for each kind of problem, with how often and where first it occurred."""
        repeated = [
            f"{self.name}: {what} ({counted(count, self.unit)}, first at {self.unit} {first})"
            for what, (count, first) in self._counted.items()
        ]
        return (*repeated, *self._general)


def shown(text: str) -> str:
    """A piece of a file, short and on one line, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
