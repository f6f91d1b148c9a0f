"""Text without what a program puts into it: tags, entities, placeholders and menu accelerators."""

import html
import re

_TAG = re.compile(r"<(?P<end>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<rest>(?:\s[^<>]*+)?/?)>")
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});")
_WITHIN_A_LINE = {"a", "b", "big", "em", "font", "i", "s", "small", "span", "strong", "tt", "u"}
_NEVER_CLOSED = {"br", "hr", "img", "li", "p"}
_PLACEHOLDER = re.compile(
    r"""
    (?<!\d)%(?:\d+\$|\(\w+\))?[-+\#0']?(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[A-Za-z@]
    | %L?\d\d?(?!\d) | %<\w+>                # printf's %s and %(name)d; Qt's %1; gettext's own
    | [%$]?\{\{?[ ]?[\w.]*+(?:[:!][^{}]*+)?[ ]?\}\}?  # {0}, {name:.1f}, {{name}} and ${name}
    | \$\(\w+\) | \$\d\b | \$[A-Z_]+\$
    """,
    re.VERBOSE,
)
_EMPTY_QUOTES = re.compile(r"""(?<!\w)[«„“”‘'"`»(\[<]\s*[»“”’‘'"«)\]>](?!\w)|「\s*」""")
# Chinese, Japanese and Korean add the key's letter in brackets: ファイル(_F).
_KEY_IN_BRACKETS = re.compile(r" ?[(（][_&~][A-Za-z0-9][)）]")
_MARKED_WORD = re.compile(r"(?<![\w&~])([^\W_]*+)[_&~]([^\W_]++)(?![_&~])")
_BLANKS = re.compile(r"[ \t\r\n]+")


def has_markup(text: str) -> bool:
    """Whether a text is surely HTML. A lone `<b>` may be a word."""
    return bool(_ENTITY.search(text) or re.search(r"</[A-Za-z]\w*>|<br ?/?>", text))


def without_markup(text: str, between_lines: str = " ") -> str:
    """`<b>maison</b>&nbsp;` as `maison`. A `<file>` that is never closed is text, and stays."""
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["end"]}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name not in closed | _NEVER_CLOSED and not re.search("=|/$", tag["rest"]):
            return tag[0]
        return "" if name in _WITHIN_A_LINE else "\0"

    text = _TAG.sub(replacement, text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    return between_lines.join(filter(None, map(on_one_line, text.split("\0"))))


def on_one_line(text: str) -> str:
    """The text with one space for each run of spaces, tabs and line breaks."""
    return _BLANKS.sub(" ", text).strip(" ")


def plain_messages(source: str, target: str) -> tuple[str, str]:
    """A program's message and its translation, as their user reads them.

    `E_xport <b>%s</b>` and `エクスポート(_X) %s` give `Export` and `エクスポート`.
    """
    source, target = _without_codes(source), _without_codes(target)
    return _without_accelerator(source, target), _without_accelerator(target, source)


def _without_codes(message: str) -> str:
    if "<" in message or "&" in message:
        message = without_markup(message)
    parts = [_PLACEHOLDER.sub(" ", part) for part in message.split("%%")]
    plain = "%".join(parts)
    return on_one_line(plain if plain == message else _EMPTY_QUOTES.sub("", plain))


def _without_accelerator(message: str, other: str) -> str:
    """A message has one accelerator at most. `file_name` and `R&D` stand in the `other` too."""
    if not re.search("[_&~]", message):
        return message
    message, in_brackets = _KEY_IN_BRACKETS.subn("", message)
    marked = [word for word in _MARKED_WORD.finditer(message) if not _is_name(word, other)]
    if len(marked) == 1 and not in_brackets:
        word = marked[0]
        message = message[: word.end(1)] + message[word.start(2) :]
    return message.replace("&&", "&")


def _is_name(word: re.Match[str], other: str) -> bool:
    start, end = word.groups()
    if not start:
        return False
    if word[0].isupper():
        return word[0] in other
    return word[0].islower() and word[0] in other and min(len(start), len(end)) > 1
