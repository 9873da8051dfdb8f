"""What a column's heading says: `X (m)`, `pos_x`, `Drone ID` or `Altitude [ft AMSL]`."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from meshflock.scenario.contents import Datum

Role = Literal["id", "x", "y", "z", "lat", "lon"]

METRES_IN = {"m": 1.0, "ft": 0.3048, "km": 1000.0, "cm": 0.01, "mm": 0.001}
DEGREES = "degrees"
# Patterns for what we know of and do not read.
OTHER_UNITS = r"yds?|yards?|in|inch(?:es)?|mi|miles?|nmi?|nautical ?miles?|dm|radians"
OTHER_FRAMES = r"ned|frd|nwu|neu|ecef|utm|hae|ellipsoid\w*|terrain\w*|north\W+east\W+down"

# Where two columns have one role, the one whose name comes first here is used.
_NAMES: dict[Role, str] = {
    "id": "id name callsign label",
    "x": "x east easting",
    "y": "y north northing",
    "z": "z up height alt altitude elevation elev ele",
    "lat": "lat latitude",
    "lon": "lon longitude long lng",
}
_ROLE_AND_RANK = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_ALSO_SAID = {"x": "e", "y": "n", "z": "u", "lat": "n north y", "lon": "e east x", "id": "no nr number"}
_NEGATIVE = {"lat": {"s", "south"}, "lon": {"w", "west"}}
_FOOT_MARK = re.compile(r"(?<![^\s(\[])['\u2019\u2032](?=[)\]]|$)")
_OTHER_MARK = re.compile(r"(?:[ (\[]|^\w*)['\"\u2019\u201d\u2032]+(?=[)\]]|$)")
_VEHICLES = {"uav", "drone", "vehicle", "robot", "device", "node"}
_FILLERS = {"pos", "position", "coord", "coordinate", "start", "initial", "local", "enu", "gps", "decimal", "wgs84"}
_SPELLINGS = {
    "m": "m metre metres meter meters",
    "ft": "ft foot feet",
    "km": "km kilometre kilometres kilometer kilometers",
    "cm": "cm centimetre centimetres centimeter centimeters",
    "mm": "mm millimetre millimetres millimeter millimeters",
    DEGREES: "° deg degree degrees dd dms",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_DATUMS: dict[Datum, re.Pattern[str]] = {
    "ground": re.compile(r"\b(agl|rel|relative|above (the )?(ground|home|take ?off|launch|origin)( level)?)\b"),
    "sea": re.compile(r"\b(amsl|msl|asl|a s l|abs|absolute|(above )?(mean )?sea( level)?)\b"),
}
_DATUM_OF_NAME: dict[str, Datum] = {
    "alt": "unsaid",
    "altitude": "unsaid",
    "elevation": "sea",
    "elev": "sea",
    "ele": "sea",
}


class Remark(NamedTuple):
    """What stands beside a column's name, in its heading or in a row of units."""

    unit: str | None
    datum: Datum | None
    words: list[str]
    """All the rest."""


class Heading(NamedTuple):
    role: Role
    unit: str | None
    datum: Datum
    doubt: tuple[int, ...]
    """The lower, the surer that this is the column for the role."""
    understood: bool
    """False for one such as `x_error` or `z (yards)`."""
    hemisphere: str
    """S or W, if the heading says so."""


@lru_cache(1024)
def remark(text: str) -> Remark:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).lower()
    if "°" not in spaced:  # Beside it, these marks are minutes and seconds.
        spaced = _OTHER_MARK.sub(r"\g<0> marked ", _FOOT_MARK.sub("ft", spaced))
    said, datum = re.sub(r"\bin (?=\S)", "", " ".join(re.findall(r"[^\W_]+|°", spaced))), None
    for name, pattern in _DATUMS.items():
        if datum is None and pattern.search(said):
            said, datum = pattern.sub("", said), name
    units = {_UNITS[word] for word in said.split() if word in _UNITS}
    if len(units) != 1:
        return Remark(None, datum, said.split())
    return Remark(units.pop(), datum, [word for word in said.split() if word not in _UNITS])


@lru_cache(1024)
def heading(text: str) -> Heading | None:
    """None if the text names no column that we read."""
    unit, datum, words = remark(text)
    telling = [word for word in words if word not in _FILLERS and word not in _VEHICLES]
    if _VEHICLES.intersection(words) and set(telling) <= set(_ALSO_SAID["id"].split()):
        telling = ["label"]
    elif datum and not telling:
        telling = ["ele"]
    if not telling or telling[0] not in _ROLE_AND_RANK:
        return None
    role, rank = _ROLE_AND_RANK[telling[0]]
    rest = set(telling) - set(_NAMES[role].split())
    hemisphere = min(rest)[0].upper() if rest and rest <= _NEGATIVE.get(role, set()) else ""
    understood = bool(hemisphere) or rest <= set(_ALSO_SAID[role].split())
    doubt = not understood, datum == "sea", rank, len(words) - len(telling), unit not in (None, "m")
    return Heading(role, unit, datum or _DATUM_OF_NAME.get(telling[0], "ground"), doubt, understood, hemisphere)
