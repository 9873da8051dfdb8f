import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from meshflock.core.bundled import CONFIG
from meshflock.scenario.document import Document
from meshflock.scenario.keys import SettingError
from meshflock.scenario.schema import scenario_schema
from meshflock.scenario.settings import Settings
from meshflock.scenario.validation import validate_as
from scenario.mutation import change_one

SCHEMA = scenario_schema()
WRITTEN = """
format: 1
origin: site.plan
swarm:
  formation: {positions: {007: [0, 1e3, "30"], no: [9, 0, 30]}}
  uavs: {007: {pinned: yes}}
  route: site.plan
radio:
disseminate: {files: [{path: 1.5, holder: no}]}
damage: [{at_s: 1_0, lost: [007, 1e3]}]
faults:
safety: {fence: [[0, 0], [1, 0], [0, 1]], no_fly: zones.geojson}
relay: {devices: d.csv, rounds: 5.0, walls: [[0, 0, 1, 1]]}
px4: {origin: {latitude_deg: 1, longitude_deg: 2, altitude_m: 3}, ending: land}
"""


def as_an_editor_reads(text):
    return json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader)))


def test_the_published_schema_is_current():
    Draft7Validator.check_schema(SCHEMA)
    published = json.loads((CONFIG / "scenario.schema.json").read_bytes())
    assert published == SCHEMA, "run: meshflock schema > config/scenario.schema.json"


def test_it_takes_the_bundled_scenarios_and_every_loose_spelling(write):
    paths = [path for path in CONFIG.rglob("*.yaml") if "swarm" in Document(path).content]
    assert paths
    for path in [*paths, write("s.yaml", WRITTEN)]:
        validate_as(Settings, Document(path).content)
        Draft7Validator(SCHEMA).validate(as_an_editor_reads(path.read_text()))


@pytest.mark.parametrize(
    "wrong", ["radio: {range: 5}", "radio: {loss: 2}", "radio: {range_m: far}", "seed:", "heal: {two_connected: maybe}"]
)
def test_it_marks_a_mistake(wrong):
    assert not Draft7Validator(SCHEMA).is_valid(as_an_editor_reads(f"swarm: {{formation: f.csv}}\n{wrong}"))


@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data(), st.sampled_from([None, "x", "1", "1e0", 1, 0, 0.5, 2.0, True, "Off", [], {}]))
def test_it_takes_whatever_the_loader_takes(write, data, value):
    written = validate_as(Settings, Document(write("s.yaml", WRITTEN)).content).model_dump(mode="json")
    change_one(data, written, value)
    try:
        validate_as(Settings, Document(write("s.yaml", json.dumps(written))).content)
    except SettingError:
        return
    Draft7Validator(SCHEMA).validate(written)
