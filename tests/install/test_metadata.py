"""The version and the licence stand in several files, which must agree."""

import re
from pathlib import Path
from xml.etree import ElementTree

import yaml

CHECKOUT = Path(__file__).parents[2]
KEYS = "version", "license"


def assigned(file):
    text = (CHECKOUT / file).read_text()
    return tuple(re.search(rf'^ *{key} ?= ?"(.*)"', text, re.MULTILINE)[1] for key in KEYS)


def test_every_package_has_the_same_version_and_licence():
    ours, citation = assigned("pyproject.toml"), yaml.safe_load((CHECKOUT / "CITATION.cff").read_text())
    manifests = [ElementTree.parse(file) for file in CHECKOUT.glob("ros2_ws/src/*/package.xml")]
    assert {tuple(map(manifest.findtext, KEYS)) for manifest in manifests} == {ours}
    assert assigned("ros2_ws/src/meshflock_ros/setup.py") == tuple(map(citation.get, KEYS)) == ours
    assert re.search("^## (.*)", (CHECKOUT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == ours[0]


def test_the_citation_names_the_papers_of_the_manual():
    page = " ".join((CHECKOUT / "docs" / "papers.md").read_text().split())
    references = yaml.safe_load((CHECKOUT / "CITATION.cff").read_text())["references"]
    assert [each["title"] for each in references] == re.findall(r'## [\w ]+ "(.*?)"', page)
