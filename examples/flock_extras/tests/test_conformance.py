import pytest

from meshflock.conformance.api import check

PLUG_INS = [
    ("policy", "polite"),
    ("policy", "pooled"),
    ("healing-planner", "huddle"),
    ("relay-planner", "shuttle"),
    ("channel-model", "hazy"),
]


@pytest.mark.parametrize(("kind", "name"), PLUG_INS)
def test_it_conforms(kind, name):
    check(kind, name)
