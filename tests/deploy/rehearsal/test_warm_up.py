import subprocess
import sys

_SCRIPT = """
import gc, numba
from meshflock.deploy.rehearsal.warm_up import warm_up
from meshflock.experiments.field.missions import fly_field_mission
from meshflock.scenario.settings import Settings

def loaded():
    kernels = (each for each in gc.get_objects() if isinstance(each, numba.core.dispatcher.Dispatcher))
    return {(each.py_func.__module__, each.__name__, str(types)) for each in kernels for types in each.signatures}

warm_up(Settings.model_validate({"swarm": {"formation": {"count": 3}}, "safety": {"fence": [[0, 0], [9, 0], [0, 9]]}}))
before = loaded()
assert fly_field_mission(5).from_ground and fly_field_mission(3).healed
# A planner runs beside the loop, and only it and the mission's judge call those two from Python.
print(*(each for each in loaded() - before if ".healing." not in each[0] and each[1] not in ("uniform", "clusters")))
"""


def test_nothing_that_a_nodes_own_loop_calls_is_left_to_compile_in_flight():
    assert subprocess.check_output([sys.executable, "-c", _SCRIPT], text=True).strip() == ""
