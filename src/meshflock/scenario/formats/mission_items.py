"""Turns the items of a MAVLink mission into the route that a swarm flies, and names those that it does not."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Contents, Datum, Place
from meshflock.scenario.limits import MAX_TABLE_LINES, MAX_WAYPOINTS

WAYPOINT, RETURN, TAKEOFF, JUMP, CHANGE_SPEED = 16, 20, 22, 177, 178
ABOVE_HOME, NO_POSITION = 3, 2
TAKEOFFS, _LANDINGS = {TAKEOFF, 84}, {21, 85}
DATUM_OF_FRAME: dict[int, Datum] = {0: "sea", 5: "sea", ABOVE_HOME: "ground", 6: "ground", 10: "terrain", 11: "terrain"}

# Commands whose place is on the route, though they ask for more than to pass it.
_IN_PART = {
    **dict.fromkeys((17, 18, 19, 31), "the swarm passes this place, and does not loiter"),
    **dict.fromkeys(_LANDINGS, "the swarm flies to above this place, and does not land"),
    82: "the swarm flies straight to this place, not along a spline",
}
_NAMES = {
    "a delay": (93, 112),
    "a change of heading": (115,),
    "a change of height on the way": (30, 113, 186),
    "a change of speed": (CHANGE_SPEED,),
    "a new home": (179,),
    "a relay, servo or gripper command": (181, 182, 183, 184, 211),
    "the start of a landing": (189,),
    "a region of interest": (80, 195, 196, 197, 201),
    "a camera command": (202, 203, 206, 214, 530, 2000, 2001, 2500, 2501),
    "a gimbal command": (204, 205, 1000, 1001),
    "a VTOL transition": (3000,),
    "the fence's return point": (5000,),
    "a rally point": (5100,),
}
_NAME_OF = {command: name for name, commands in _NAMES.items() for command in commands}


class Item(NamedTuple):
    label: str
    """How the user finds it, such as `line 4` or `item 7`."""
    number: int
    """What a jump calls it."""
    command: int
    frame: int
    parameters: Sequence[float]
    """All seven. One that is not set is NaN."""

    def place(self, source: str) -> Place | None:
        """None if it leaves the position to the vehicle."""
        where, (latitude, longitude, height) = f"{source}, {self.label}", self.parameters[4:]
        if self.frame not in (*DATUM_OF_FRAME, NO_POSITION):
            raise InputError(
                f"{where}: frame {self.frame} is not one of latitude and longitude. "
                "Use frame 3 (above home) or 0 (above sea level)."
            )
        if math.isnan(latitude) or math.isnan(longitude) or latitude == longitude == 0:
            return None
        return Place(where, latitude, longitude, height, DATUM_OF_FRAME.get(self.frame, "unsaid")).checked()


def add_route(contents: Contents, items: Sequence[Item]) -> None:
    route: list[Place] = []
    remarks: dict[str, str | None] = {item.label: "this is never reached, and is not flown" for item in items}
    for item in _in_order(items, contents.source):
        if item.command in (WAYPOINT, RETURN, *TAKEOFFS, *_IN_PART):
            place, remarks[item.label] = _leg(item, route[-1] if route else contents.home, contents)
            route += [place] if place else []
        elif item.command == JUMP:
            remarks[item.label] = "this jump repeats for ever, and is not taken" if item.parameters[1] < 0 else None
        else:
            remarks[item.label] = f"{_NAME_OF.get(item.command, 'this')} (command {item.command}) is not flown"
        if len(route) > MAX_WAYPOINTS:
            raise InputError(
                f"{contents.source}, {item.label}: the route passes {MAX_WAYPOINTS:,} waypoints, the limit. Shorten it."
            )
    labels_of = defaultdict(list)
    for label, remark in remarks.items():
        labels_of[remark].append(label)
    contents.routes += [route] if route else []
    contents.not_flown += [
        f"{contents.source}, {_joined(labels)}: {remark}." for remark, labels in labels_of.items() if remark
    ]


def _joined(labels: list[str]) -> str:
    noun = labels[0].split()[0]
    return labels[0] if len(labels) == 1 else f"{noun}s {', '.join(label.split()[1] for label in labels)}"


def _leg(item: Item, last: Place | None, contents: Contents) -> tuple[Place | None, str | None]:
    """Where the item leads, and what of it is not flown."""
    where = f"{contents.source}, {item.label}"
    if item.command == RETURN:
        if contents.home is None:
            return None, "the return is not flown, since the file has no home"
        return Place(where, *contents.home[1:3]), "the swarm returns to above home, and does not land"
    place = item.place(contents.source)
    if place is None:
        if last is None:
            return None, "this has no position and the file has no home, so it is not flown"
        place = Place(where, *last[1:3], item.parameters[6], DATUM_OF_FRAME.get(item.frame, "unsaid"))
        if not place.height_m:  # Zeros throughout mean wherever the vehicle is.
            place = Place(*place[:3])
    if item.command == WAYPOINT and item.parameters[0] > 0:
        return place, "the swarm passes this waypoint, and does not wait there"
    return Place(*place[:3]) if item.command in _LANDINGS else place, _IN_PART.get(item.command)


def _in_order(items: Sequence[Item], source: str) -> Iterator[Item]:
    """With jumps followed, up to the return. As in PX4, a jump that has been used up stays so."""
    index_of: dict[float, int] = {item.number: index for index, item in enumerate(items)}
    taken, index = [0] * len(items), 0
    for _ in range(MAX_TABLE_LINES):
        if index == len(items):
            return
        yield (item := items[index])
        if item.command == RETURN:
            return
        target, repeats = item.parameters[:2]
        if item.command == JUMP and target not in index_of:
            raise InputError(f"{source}, {item.label}: the jump is to item {target:g}, which is not there. Mend it.")
        if item.command == JUMP and taken[index] < repeats:
            taken[index] += 1
            index = index_of[target]
        else:
            index += 1
    raise InputError(f"{source} runs to {MAX_TABLE_LINES:,} items, with jumps followed, which is too many. Shorten it.")
