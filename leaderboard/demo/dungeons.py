"""The demo's dungeons, as plans from which their keys, their pages and the traces of them are all made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from scoring.traces.coordinates import Cell, Size

ROCK, WATER = "#", "~"


@dataclass(frozen=True)
class Plan:
    """One level, on a page of its own. In `rows`, `+` is corridor and a digit is the room of that number."""

    rows: tuple[str, ...]
    edges: Mapping[str, str]
    """Letters by edge address. Any other edge is open within a room or beside water, and else a wall."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What a room is called, where that is not its digit."""
    partial: tuple[Cell, ...] = ()
    """Corners that are cut off."""
    entrance: Cell | None = None
    up: Cell | None = None
    down: Cell | None = None
    feet: int = 10
    feet_printed: bool = True

    @property
    def size(self) -> Size:
        return len(self.rows[0]), len(self.rows)

    def on_level(self, square: Cell) -> Cell:
        """The walls of the 5-foot plans lie on even lines, so their cells begin at the first square."""
        return square[0] * self.feet // 10, square[1] * self.feet // 10

    def at(self, cell: Cell) -> str:
        x, y = cell
        return self.rows[y][x] if 0 <= y < len(self.rows) and 0 <= x < len(self.rows[0]) else ROCK

    def squares(self) -> Iterator[tuple[Cell, str]]:
        return (((x, y), letter) for y, row in enumerate(self.rows) for x, letter in enumerate(row))

    def rooms(self) -> dict[str, list[Cell]]:
        found: dict[str, list[Cell]] = {}
        for cell, letter in self.squares():
            if letter.isdigit():
                found.setdefault(self.labels.get(letter, letter), []).append(cell)
        return dict(sorted(found.items()))


def _rows(drawing: str) -> tuple[str, ...]:
    return tuple(drawing.split())


def _edges(**by_letter: str) -> dict[str, str]:
    return {edge: letter for letter, edges in by_letter.items() for edge in edges.split()}


_BARROW = Plan(
    _rows("""
        ##################
        #####222####33333#
        #####222++++33333#
        #####222####33333#
        ######+#######+###
        ####11111#####+###
        ++++11111+++++++##
        ####11111######+##
        ####11111####4444#
        #####+#######4444#
        #####+++555##4444#
        ########555#######
        ##################
    """),
    _edges(
        o="8,6:east 14,3:south",
        d="3,6:east 6,3:south 6,4:south 7,2:east 11,2:east 7,10:east",
        l="15,7:south",
        s="5,8:south",
    ),
    partial=((12, 1), (16, 1), (12, 3), (16, 3)),
    entrance=(0, 6),
)
_KEEP = Plan(
    _rows("""
        ################
        #222########333#
        #222++++++++333#
        #222###++###333#
        ##+##111111##+##
        ##+##111111##+##
        ##+++111111##+##
        #####111111#444#
        #######++###444#
        #######++###444#
        #######++#######
    """),
    _edges(
        o="7,3:south 8,3:south 2,3:south",
        d="3,2:east 11,2:east 7,7:south 8,7:south 13,3:south",
        l="13,6:south",
        s="4,6:east",
    ),
    partial=((1, 1), (14, 1)),
    entrance=(7, 10),
    down=(14, 9),
)
_CRYPT = Plan(
    _rows("""
        ################
        #6666####77777##
        #6666++++7~~~7##
        #6666####7~~~7##
        ##+######77777##
        ##+########+####
        #888#######+555#
        #888++++++++555#
        #888########555#
        ################
    """),
    _edges(o="11,7:east 11,4:south", d="4,2:east 8,2:east 2,3:south", l="2,5:south", s="3,7:east"),
    up=(14, 8),
)
_CELLAR = Plan(
    _rows("""
        ########################
        ########################
        ##111111######22222222##
        ##111111++++++22222222##
        ##111111######22222222##
        ##111111######22222222##
        ####++##########++######
        ####++##########++######
        ++++++++++++++++++######
        ++++++++++++++++++######
        ######++######++########
        ######++######++########
        ####33333333444444######
        ####33333333444444######
        ####33333333444444######
        ####33333333444444######
        ########################
        ########################
    """),
    _edges(
        o="7,3:east 13,3:east 16,5:south 17,5:south",
        d="4,5:south 6,11:south",
        l="14,11:south",
        s="11,14:east",
    ),
    entrance=(0, 8),
    feet=5,
)
_CISTERN = Plan(
    _rows("""
        #################
        #####2222222#####
        #111#22~~~22#333#
        +111+2~~~~~2+333#
        #111#2~~~~~2#333#
        ##+##22~~~22##+##
        ##+##2222222##+##
        ##+#####+#####+##
        ##+++++444+++++##
        #######444#######
        #################
    """),
    _edges(
        o="0,3:east 4,3:east 11,3:east 8,6:south 2,4:south",
        d="3,3:east 12,3:east 6,8:east 8,7:south",
        l="14,4:south",
        s="9,8:east",
    ),
    partial=((5, 1), (11, 1), (5, 6), (11, 6)),
    entrance=(0, 3),
)

DUNGEONS: dict[str, tuple[Plan, ...]] = {
    "barrow": (_BARROW,),
    "cistern": (_CISTERN,),
    "river-keep": (_KEEP, _CRYPT),
    "wine-cellar": (_CELLAR,),
}
