import pytest

from meshflock.core.errors import InputError
from meshflock.scenario.healers import require_planner


@pytest.mark.parametrize(("name", "message"), [("sidr", "only in `meshflock heal`"), ("direkt", "mean 'direct'")])
def test_a_mission_cannot_name_a_baseline_or_an_unknown_planner(name, message):
    with pytest.raises(InputError, match=message):
        require_planner(name)
