"""What a benchmark found: tables for the terminal, and with their plots one offline page."""

import json
import math
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meshflock.core.atomic import write_whole
from meshflock.experiments.statistics import Estimate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FORMAT = 1
RESULTS, PAGE = "bench.json", "bench.html"
_STYLE = (
    "body{font:15px system-ui,sans-serif;max-width:84em;margin:2em auto;padding:0 1em;color:#1c2430}"
    "table{border-collapse:collapse}th,td{padding:.3em .8em;text-align:right;border-bottom:1px solid #d8dde4}"
    "th:first-child,td:first-child{text-align:left}p{color:#566070}"
    "h1~h1{margin-top:2em}img{max-width:100%}pre{white-space:pre-wrap}summary{cursor:pointer;margin:.5em 0}"
)

Cell = str | int | float | Estimate | None


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        bounds = "" if math.isnan(cell.low) else f" ({cell_text(cell.low)} to {cell_text(cell.high)})"
        return cell_text(cell.value) + bounds
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return "-" if cell is None else str(cell)


def _as_json(cell: Cell) -> Any:
    if isinstance(cell, Estimate):
        return {key: _as_json(value) for key, value in cell._asdict().items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: list[Sequence[Cell]] = field(default_factory=list)
    method: str = ""
    """How the figures were made."""

    def as_json(self) -> dict[str, Any]:
        rows = [dict(zip(self.columns, map(_as_json, row), strict=True)) for row in self.rows]
        return {"title": self.title, "method": self.method, "rows": rows}

    def as_html(self) -> str:
        def line(tag: str, cells: Sequence[Cell]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell_text(cell))}</{tag}>' for cell in cells)}</tr>"

        lines = line("th", self.columns) + "".join(line("td", row) for row in self.rows)
        return f"<h2>{escape(self.title)}</h2><table>{lines}</table><p>{escape(self.method)}</p>"


@dataclass
class Study:
    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list["Figure"] = field(default_factory=list)
    machine: str = field(default_factory=lambda: f"{platform.machine()}, {os.cpu_count()} cores")

    def as_json(self) -> dict[str, Any]:
        tables = [table.as_json() for table in self.tables]
        return {"format": FORMAT, "title": self.title, "machine": self.machine, "tables": tables}

    def write(self, folder: Path) -> None:
        write_whole(folder / RESULTS, json.dumps(self.as_json(), indent=2).encode())
        parts = [table.as_html() for table in self.tables]
        for number, figure in enumerate(self.figures):
            parts.append(
                figure.update_layout(template="plotly_white").to_html(full_html=False, include_plotlyjs=not number)
            )
        write_page(folder / PAGE, self.title, self.machine, parts)


def write_page(path: Path, title: str, remark: str, parts: Sequence[str]) -> None:
    """The parts are HTML, and the rest is text."""
    title = escape(title)
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    write_whole(path, f"{head}<h1>{title}</h1><p>{escape(remark)}</p>{''.join(parts)}".encode())
