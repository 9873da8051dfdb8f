"""Runs the manual's examples. CONTRIBUTING.md says which are run and which are only parsed."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from manual.pages import CHECKOUT, commands, each_page, options_of
from meshflock.cli.main import app
from meshflock.experiments.sweep.settings import SweepSettings
from meshflock.scenario.document import Document
from meshflock.scenario.settings import Settings
from meshflock.scenario.validation import validate_as
from needs import need_module

need_module("torch")

NOT_RUN = re.compile(r"# (slow|needs)\b")
TAKE_MINUTES = {"bench", "train"}
NEED_A_FIELD = {"uav", "station", "device", "survey", "preflight", "order", "status", "record"}
HAVE_THEIR_OWN_TEST = {CHECKOUT / "docs" / "field-day.md", CHECKOUT / "examples" / "flock_extras" / "README.md"}
PLACEHOLDER = re.compile(r"[A-Z][A-Z:]+|.*\$.*")
MISSION = """
origin: {latitude_deg: 46.5, longitude_deg: 6.6, altitude_m: 400}
swarm: {formation: formation.csv}
disseminate: {files: [{path: formation.csv, holder: 1}]}
damage: [{at_s: 2, lost: [3]}]
"""
FORMATION = "id,x,y,z\n1,0,0,30\n2,90,10,30\n3,180,0,30\n4,270,10,30\n"


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """Like a checkout, with a small mission of the reader's own."""
    for folder in "config", "examples":
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    (tmp_path / "mission.yaml").write_text(MISSION)
    (tmp_path / "formation.csv").write_text(FORMATION)
    monkeypatch.chdir(tmp_path)


def is_run(line, words):
    backend = words[words.index("--backend") + 1] if "--backend" in words else "sim"
    left_out = NOT_RUN.search(line) or words[0] in TAKE_MINUTES | NEED_A_FIELD or backend != "sim"
    return not (left_out or any(map(PLACEHOLDER.fullmatch, words)))


def require_known(words):
    known = commands()
    name = max((name for name in known if name == tuple(words[: len(name)])), key=len)
    rest = words[len(name) :]
    if hasattr(known[name], "commands") and rest:
        assert re.match("-|[A-Z]", rest[0]), f"there is no command {shlex.join(words)}"
    options = {word.partition("=")[0] for word in rest if word.startswith("--")}
    assert options <= options_of(known[name]) | {"--help"}, shlex.join(words)


def follow_shell(text, runs, monkeypatch):
    for line in text.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line.removeprefix("$ "), comments=True) or [""]
        end = next((k for k, word in enumerate(words) if word in ("&", ">", "|")), len(words))
        words, rest = words[:end], words[end:]
        if program == "cd" and runs and not NOT_RUN.search(line):
            monkeypatch.chdir(*words)
        elif Path(program).name == "meshflock":
            require_known(words)
            if runs and is_run(line, words):
                done = CliRunner().invoke(app, words + ["--dry-run"] * (words[0] == "sweep"), catch_exceptions=False)
                assert done.exit_code == 0, f"{line}\n{done.output}"
                if rest[:1] == [">"]:
                    Path(rest[1]).write_text(done.stdout)


def follow_python(text, names):
    tree = ast.parse(text)
    if NOT_RUN.search(text):
        tree.body = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    exec(compile(tree, "the example", "exec"), names)


def follow_yaml(text):
    Path("example.yaml").write_text(text)
    written = Document(Path("example.yaml")).content
    if written.keys() & {"methods", "vary", "groups", "seeds"}:
        validate_as(SweepSettings, written)
    else:
        validate_as(Settings, written | {"swarm": {"formation": "formation.csv"} | written.get("swarm", {})})


@each_page
def test_the_examples_work_in_their_order(page, readers_folder, monkeypatch):
    names = {}
    for fence in page.fences():
        if fence.info == "python":
            follow_python(fence.content, names)
        elif fence.info == "yaml":
            follow_yaml(fence.content)
        elif fence.info in ("bash", "sh", "console"):
            follow_shell(fence.content, page.path not in HAVE_THEIR_OWN_TEST, monkeypatch)
        else:
            assert not fence.content.startswith("meshflock "), "a fence of commands must name its language"
    for code in page.inline("code_inline"):
        if code.content.startswith("meshflock "):
            require_known(code.content.split()[1:])


@pytest.mark.parametrize("wrong", ["fly", "bench nothing", "run mission.yaml --speed 3", "export plans x --at=2"])
def test_a_wrong_command_is_noticed(wrong):
    with pytest.raises(AssertionError):
        require_known(wrong.split())
