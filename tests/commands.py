"""Runs the command line in the test's own process."""

from typer.testing import CliRunner

from meshflock.cli.main import app


def invoke(*words):
    """An InputError is raised, not printed."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
