"""A table's header: finding a column by its name, and the unit that a name ends in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from maze_gaze_env.support.errors import UserError

Name = str | re.Pattern[str]
Names = Mapping[str, Sequence[Name]]  # for each role that a column can play, the headers it may have, best first

_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millisecond milliseconds",
    "us": "us μs usec μsec microsecond microseconds",
    "ns": "ns nsec nanosecond nanoseconds",
    "px": "px pix pixel pixels",
    "deg": "deg degree degrees dva",
    "mm": "mm",
    "cm": "cm",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])")


@dataclass(frozen=True)
class Column:
    place: int  # from 0
    header: str  # as the file spells it
    part: str | None = None  # a regular expression whose group is the part of each cell to read


@dataclass(frozen=True)
class Header:
    """One way to read one line as a table's header."""

    path: Path
    cells: Sequence[str]
    line: int  # from 1. It is 0 if the names come from another file
    separator: str | None = None  # in a text file
    sheet: str | None = None  # in a workbook

    def has(self, *names: Name) -> bool:
        """Whether a column has any of these names."""
        return any(self._places(name) for name in names)

    def find(self, *names: Name) -> Column | None:
        """The column of the first of these names that is there."""
        for name in names:
            places = self._places(name)
            if not places:
                continue
            first, *others = (self.cells[place].strip() for place in places)
            for other in others:
                self._check_distinct(first, other)
            return Column(places[0], first)
        return None

    def find_all(self, names: Names) -> dict[str, Column]:
        """By role, for the roles that have a column."""
        found = {role: self.find(*options) for role, options in names.items()}
        return {role: column for role, column in found.items() if column is not None}

    def find_given(self, name: str) -> Column:
        """The column that the user has named. Her very spelling settles a tie."""
        cells = [cell.strip() for cell in self.cells]
        if cells.count(name) == 1:
            return Column(cells.index(name), name)
        column = self.find(name)
        if column is None:
            raise UserError(f"{self.path} has no column named {name!r}")
        return column

    def _check_distinct(self, first: str, other: str) -> None:
        if first.casefold() == other.casefold():
            raise UserError(f"{self.path} has two columns named {first!r}: rename one")
        if unit_of(first) == unit_of(other):
            raise UserError(f"{self.path} has both {first!r} and {other!r}: say which to read with --columns")

    def _places(self, name: Name) -> list[int]:
        """The closest matches: but for letter case, then but for punctuation, then but for a unit."""
        if isinstance(name, re.Pattern):
            return [place for place, cell in enumerate(self.cells) if name.fullmatch(_normal(cell))]
        similar = self._by_plain_name.get(plain(name), [])
        same = [place for place in similar if self.cells[place].strip().casefold() == name.casefold()]
        whole = [place for place in similar if plain(self.cells[place]) == plain(name)]
        return next((places for places in (same, whole) if places), similar)

    @cached_property
    def _by_plain_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, cell in enumerate(self.cells):
            for name in {plain(cell), _without_unit(cell)}:
                places[name].append(place)
        return places


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def _normal(header: str) -> str:
    """With ordinary spaces and brackets."""
    return unicodedata.normalize("NFKC", header).strip()


def words_of(header: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(header) if word]


def unit_named(word: str) -> str | None:
    """As "ms", for "milliseconds"."""
    return _UNITS.get(word.casefold())


def unit_of(header: str) -> str | None:
    """As "ms", for `duration_ms`, `Duration [msec]` and `DurationMs`."""
    words = words_of(header)
    if not words:
        return None
    return unit_named(words[-1])


@lru_cache(maxsize=4096)
def _without_unit(header: str) -> str:
    if unit_of(header) is None:
        return plain(header)
    return "".join(words_of(header)[:-1])
