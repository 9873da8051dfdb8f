import pytest

from meshflock.core import plugins
from meshflock.dissemination.policies import by_id


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_there", "ModuleNotFoundError.*outsider.py, line 1"),
        ("def plan(:", "SyntaxError.*outsider.py, line 1"),
        ("raise SystemExit('no licence')", "no licence"),
        ("", "no attribute 'plan'"),
    ],
)
def test_one_that_cannot_load_names_its_package_and_spoils_no_other(install, caplog, source, cause):
    install("relay_planners", source, bad="plan")
    install("relay_planners", "plan = 7", "neighbour", good="plan")
    with pytest.raises(plugins.PluginError, match=f"relay planner 'bad' of the package outsider 0.3 raised.*{cause}"):
        plugins.load("relay_planners", "bad")
    assert plugins.load("relay_planners", "good") == 7
    working = plugins.added("relay_planners", lambda name: plugins.load("relay_planners", name))
    assert {"bad", "good", "tour"} & set(working) == {"good"}
    assert "left out, because the relay planner 'bad'" in caplog.text


def test_no_package_takes_a_name_from_us_or_from_another(install, caplog):
    install("policies", "make = 1", turns="make", mine="make")
    install("policies", "make = 2", "neighbour", mine="make")
    assert plugins.load("policies", "turns") is by_id
    assert "outsider 0.3 both have a policy called 'turns'" in caplog.text
    with pytest.raises(plugins.PluginError, match=r"neighbour 0\.3 and outsider 0\.3 both have a policy called 'mine'"):
        plugins.load("policies", "mine")
