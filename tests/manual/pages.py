"""The manual's pages, parsed."""

import re
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from meshflock.cli.main import app

CHECKOUT = Path(__file__).parents[2]
PROGRAM = typer.main.get_command(app)


class Page:
    def __init__(self, path):
        self.path, self.tokens = path, MarkdownIt().enable("table").parse(path.read_text())

    def inline(self, *kinds):
        return [child for token in self.tokens for child in token.children or () if child.type in kinds]

    def fences(self):
        return [token for token in self.tokens if token.type == "fence"]

    def anchors(self):
        titles = (self.tokens[k + 1].content for k, token in enumerate(self.tokens) if token.type == "heading_open")
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def commands(group=PROGRAM, words=()):
    """Each command and group by its words."""
    found = {words: group}
    for name, command in getattr(group, "commands", {}).items():
        found |= commands(command, (*words, name))
    return found


def options_of(command):
    return {name for each in command.params for name in (*each.opts, *each.secondary_opts) if name.startswith("--")}


PATHS = sorted(
    path for each in ("*.md", "docs/*.md", "models/**/*.md", "examples/*/*.md") for path in CHECKOUT.glob(each)
)
each_page = pytest.mark.parametrize(
    "page", [*map(Page, PATHS)], ids=[str(path.relative_to(CHECKOUT)) for path in PATHS]
)
