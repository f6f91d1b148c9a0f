"""Warnings about a file: one for each kind, with a count and the first place."""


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
        counted = [
            f"{self.name}: {what} ({counted_as(count, self.unit)}, first at {self.unit} {first})"
            for what, (count, first) in self._counted.items()
        ]
        return (*counted, *self._general)


def counted_as(count: int, unit: str) -> str:
    """`1 line`, or `2,500 lines`."""
    if count == 1:
        return f"1 {unit}"
    return f"{count:,} entries" if unit == "entry" else f"{count:,} {unit}s"


def shown(text: str) -> str:
    """A piece of a file, short and on one line, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
