"""Edits to valid JSON text that leave every other character as it was."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

# The keys and indexes that lead from the top to a value.
Route = Sequence[str | int]

_DECODER = json.JSONDecoder(parse_int=float)
_BETWEEN = re.compile(r"[\s,:]*")


class _Item(NamedTuple):
    name: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


class _Container(NamedTuple):
    start: int  # just inside the brackets
    end: int
    items: list[_Item]

    def place_of(self, name: str | int) -> int:
        """If a key is repeated, the last one counts."""
        return max(place for place, item in enumerate(self.items) if item.name == name)


def append(text: str, route: Route, addition: dict[str, object] | list[object]) -> str:
    """Extend the object or array at `route`, in the indentation and line endings of the text."""
    start, end, items = _container(text, route)
    if found := re.search(r"(\r?\n|\r)([ \t]*)\"", text):
        newline, indent = found.groups()
    elif route or items:
        newline, indent = "", ""
    else:
        newline, indent = "\r\n" if "\r" in text else "\n", "  "
    formatted = json.dumps(addition, indent=indent, ensure_ascii=False)
    formatted = formatted.replace("\n", newline + indent * len(route))[1:-1]
    if items:
        return f"{text[: items[-1].end]},{formatted.rstrip()}{text[items[-1].end :]}"
    return text[:start] + formatted + text[end:]


def delete(text: str, route: Route) -> str:
    """Remove the value at `route`, and each container that this leaves empty, except the outermost."""
    start, end, items = container = _container(text, route[:-1])
    place = container.place_of(route[-1])
    if place:
        start, end = items[place - 1].end, items[place].end
    elif len(items) > 1:
        start, end = items[0].start, items[1].start
    elif len(route) > 1:
        return delete(text, route[:-1])
    return text[:start] + text[end:]


def _container(text: str, route: Route) -> _Container:
    container = _scan(text, _skip(text, 0))
    for name in route:
        container = _scan(text, container.items[container.place_of(name)].value)
    return container


def _scan(text: str, bracket: int) -> _Container:
    items: list[_Item] = []
    end = bracket + 1
    while text[start := _skip(text, end)] not in "]}":
        name, end = _DECODER.raw_decode(text, start) if text[bracket] == "{" else (len(items), start)
        value = _skip(text, end)
        end = _DECODER.raw_decode(text, value)[1]
        items.append(_Item(name, start, value, end))
    return _Container(bracket + 1, start, items)


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position
