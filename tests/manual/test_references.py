"""All that the manual links to or names exists, and it leaves out no page, package, key, command or option."""

import pkgutil
import re

import pytest

import meshflock
from manual.pages import CHECKOUT, Page, commands, each_page, options_of
from meshflock.results.summary import Summary
from meshflock.scenario.settings import Settings
from needs import need_module

for module in "torch", "rclpy":
    need_module(module)

DOCS, PACKAGE = CHECKOUT / "docs", CHECKOUT / "src" / "meshflock"
PACKAGES = {each.name for each in pkgutil.iter_modules(meshflock.__path__) if each.ispkg}
FOLDERS = {"config", "docker", "docs", "examples", "launch", "models", "ros2_ws", "src", "tests", "tools", "worlds"}
MADE_BY_AN_INSTALL = "ros2_ws/.venv", "ros2_ws/install"
SCHEMAS = Settings.model_json_schema(), Summary.model_json_schema()
GROUPS = set(re.findall(r'entry-points\."(.*)"', (CHECKOUT / "pyproject.toml").read_text()))


def has_keys(whole, schema, keys):
    """Whether these keys lead down through this part of a JSON Schema."""
    if "$ref" in schema:
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
    if not keys or any(has_keys(whole, each, keys) for each in schema.get("anyOf", ())):
        return True
    # An id or a channel may have any name, so it counts only with a key after it.
    inner = schema.get("properties", {}).get(keys[0], keys[1:] and schema.get("additionalProperties"))
    return isinstance(inner, dict) and has_keys(whole, inner, keys[1:])


def is_known(name):
    """As a Python symbol, a key of a scenario or a summary, or an entry point group."""
    if name in GROUPS or any(has_keys(schema, schema, name.split(".")) for schema in SCHEMAS):
        return True
    try:
        pkgutil.resolve_name(name if name.startswith("meshflock") else f"meshflock.{name}")
    except (ImportError, AttributeError, ValueError):
        return False
    return True


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for link in page.inline("link_open", "image"):
        if (address := link.attrs.get("href") or link.attrs["src"]).startswith("https://"):
            continue
        file, _, anchor = address.partition("#")
        target = page.path.parent / file if file else page.path
        assert target.exists(), address
        assert not anchor or anchor in Page(target).anchors(), address


@each_page
def test_named_files_exist(page):
    text = "\n".join(each.content for each in page.inline("code_inline") + page.fences())
    for path, first in re.findall(r"(?<![\w/.~-])((\w+)/[\w./*-]+)", text):
        if (first in FOLDERS or (first in PACKAGES and path.endswith(".py"))) and not path.startswith(
            MADE_BY_AN_INSTALL
        ):
            assert any(any(root.glob(path)) for root in (CHECKOUT, PACKAGE, page.path.parent)), path
    for name in re.findall(r"\w+\.launch\.py", text):
        assert (CHECKOUT / "launch" / name).exists(), name


@each_page
def test_named_symbols_and_keys_exist(page):
    firsts = "|".join({"meshflock", "meshflock_ros", *PACKAGES, *Settings.model_fields})
    found = (re.match(rf"({firsts})(\.\w+)+(?=$|[(=:])", code.content) for code in page.inline("code_inline"))
    names = {match[0] for match in found if match and not re.search(r"\.(py|md|yaml|csv|json|rviz)$", match[0])}
    assert not [name for name in names if not is_known(name)]


@pytest.mark.parametrize("wrong", ["radio.range", "radio.sinr.nothing", "meshflock.nowhere", "swarm.uavs.3.speed"])
def test_a_wrong_name_is_noticed(wrong):
    assert not is_known(wrong)


def test_the_readme_lists_every_page():
    linked = {
        CHECKOUT / link.attrs["href"].partition("#")[0] for link in Page(CHECKOUT / "README.md").inline("link_open")
    }
    assert not set(DOCS.glob("*.md")) - linked


def test_every_key_of_a_scenario_is_named():
    text, schema = " ".join(page.read_text() for page in DOCS.glob("*.md")), SCHEMAS[0]
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}
    assert not {key for key in keys if not re.search(rf"[`.]{key}\b|\b{key}:", text)}


def test_the_architecture_has_a_row_for_every_package():
    rows = re.findall(r"^\| (`.*?) \|", (DOCS / "architecture.md").read_text(), re.MULTILINE)
    assert not PACKAGES - {name for row in rows for name in re.findall(r"`(\w+)`", row)}


def test_the_commands_page_has_a_row_for_every_command_with_its_options():
    rows = re.findall(r"^\| `([a-z][a-z ]*[a-z])[^`]*` \|.*\|(.*)\|$", (DOCS / "commands.md").read_text(), re.MULTILINE)
    listed = {tuple(name.split()): set(re.findall(r"--[\w-]+", options)) for name, options in rows}
    callable_ones = {name: each for name, each in commands().items() if each.params or not hasattr(each, "commands")}
    assert listed == {name: options_of(command) for name, command in callable_ones.items()}
