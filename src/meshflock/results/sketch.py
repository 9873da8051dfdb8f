"""Draws what `meshflock check` read, from above, as SVG."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.graph import links, spanning_tree
from meshflock.core.motion import lengths
from meshflock.results.palette import CLUSTERS, COLOURS, by_size
from meshflock.scenario.check import Checked

_WIDTH, _MAP_HEIGHT, _MARGIN, _LINE = 1000, 720, 50, 20
_MOST_LABELS = 100
_MOST_FOR_ALL_LINKS = 300
_BACKGROUND, _TEXT, _LINK = "#0f1623", "#e2e8f0", "#3b4a63"


def sketch(checked: Checked, caption: Sequence[str]) -> bytes:
    """North is up. ElementTree escapes ids and the caption, so they stay text."""
    positions, scenario = checked.formation.positions, checked.resolved
    devices = scenario.devices.positions if scenario and scenario.devices else np.zeros((0, 3))
    walls = np.reshape(scenario.settings.relay.walls if scenario and scenario.settings.relay else (), (-1, 2, 2))
    route = np.vstack([positions.mean(axis=0), checked.route]) if scenario and len(checked.route) else checked.route
    fence, no_fly = np.reshape(checked.fence or (), (-1, 2)), [np.array(zone) for zone in checked.zones.no_fly]
    canvas = _Canvas([positions, devices, route, fence, *no_fly, *walls], len(caption))

    canvas.lines([fence], COLOURS["fence"], "stroke-width:2;stroke-dasharray:8 5", closed=True)
    for zone in no_fly:
        canvas.lines([zone], COLOURS["lost"], f"fill:{COLOURS['lost']};fill-opacity:0.25", closed=True)
    canvas.lines(list(walls), COLOURS["wall"], "stroke-width:3")
    canvas.lines(list(positions[_drawn_links(checked)]), _LINK)
    canvas.lines([route], COLOURS["target"], "stroke-width:1.5")
    for number, waypoint in enumerate(checked.route, 1):
        canvas.dot(waypoint, 2.5, COLOURS["target"], f"waypoint {number}")
    if len(checked.route):
        canvas.label(checked.route[-1], "end of route")
    for position in devices:
        canvas.dot(position, 2.5, COLOURS["device"], "ground device")
    is_few, weakest = len(positions) <= _MOST_LABELS, set(checked.weakest or ())
    trespassing = {*checked.outside_fence, *checked.in_no_fly}
    for name, position, rank in zip(checked.formation.ids, positions, by_size(checked.clusters), strict=True):
        colour = COLOURS["lost"] if name in trespassing else CLUSTERS[rank % len(CLUSTERS)]
        dot = canvas.dot(position, 6 if is_few else 3, colour, name)
        if name in weakest:
            dot.attrib |= {"stroke": "#ffffff", "stroke-width": "3"}
        if is_few or name in weakest:
            canvas.label(position, name)
    for row, line in enumerate(caption):
        canvas.text(_MARGIN, _MAP_HEIGHT + _LINE * (row + 1), line)
    return bytes(tostring(canvas.root, encoding="utf-8"))


def _drawn_links(checked: Checked) -> Ints:
    """In a large swarm only those of the spanning tree, since all might be millions."""
    positions, ranges_m = checked.formation.positions, checked.ranges_m
    if len(positions) <= _MOST_FOR_ALL_LINKS:
        return links(positions, ranges_m)
    pairs = spanning_tree(positions)[0]
    return np.asarray(pairs[lengths(positions[pairs[:, 0]] - positions[pairs[:, 1]]) <= ranges_m[pairs].min(axis=1)])


class _Canvas:
    def __init__(self, shapes: Sequence[Floats], caption_lines: int) -> None:
        points = np.vstack([shape[:, :2] for shape in shapes])
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
        self._middle = (low + high) / 2
        self._scale = float(((np.array([_WIDTH, _MAP_HEIGHT]) - 2 * _MARGIN) / np.maximum(high - low, 1.0)).min())
        size = {"width": str(_WIDTH), "height": str(_MAP_HEIGHT + _LINE * (caption_lines + 1))}
        self.root = Element("svg", size | {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
        SubElement(self.root, "rect", size, fill=_BACKGROUND)
        bar_m = 10 ** math.floor(math.log10(300 / self._scale))
        SubElement(self.root, "path", d=f"M{_MARGIN} {_MAP_HEIGHT - 15}h{bar_m * self._scale:.1f}", stroke=_TEXT)
        self.text(_MARGIN + bar_m * self._scale + 8, _MAP_HEIGHT - 11, f"{bar_m:g} m; north is up")

    def lines(self, lines: Sequence[Floats], colour: str, style: str = "", closed: bool = False) -> None:
        steps = [
            "M" + "L".join("{:.1f} {:.1f}".format(*self._at(point)) for point in line) for line in lines if len(line)
        ]
        if steps:
            SubElement(self.root, "path", d="".join(steps) + "Z" * closed, fill="none", stroke=colour, style=style)

    def dot(self, position: Floats, radius: float, colour: str, title: str) -> Element:
        x, y = self._at(position)
        dot = SubElement(self.root, "circle", cx=f"{x:.1f}", cy=f"{y:.1f}", r=str(radius), fill=colour)
        SubElement(dot, "title").text = title
        return dot

    def label(self, position: Floats, text: str) -> None:
        x, y = self._at(position)
        self.text(x + 8, y - 6, text)

    def text(self, x: float, y: float, text: str) -> None:
        shown = "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)
        SubElement(self.root, "text", {"font-size": "13"}, x=f"{x:.1f}", y=f"{y:.1f}", fill=_TEXT).text = shown

    def _at(self, position: Floats) -> tuple[float, float]:
        east, north = (position[:2] - self._middle) * self._scale
        return _WIDTH / 2 + east, _MAP_HEIGHT / 2 - north
