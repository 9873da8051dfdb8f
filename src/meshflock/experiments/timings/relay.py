"""Each installed relay planner, with the rounds of learning under it."""

from collections.abc import Iterator

from meshflock.core import plugins
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.inputs import table_file
from meshflock.experiments.timings.setting import Setting
from meshflock.relay.api import relay
from meshflock.relay.data import dealt, digits
from meshflock.relay.task import Task
from meshflock.relay.threads import one_thread
from meshflock.scenario.generate import scattered
from meshflock.scenario.readers import read_formation
from meshflock.scenario.relay_defaults import ROUNDS


def features(setting: Setting) -> Iterator[Feature]:
    for planner in plugins.names("relay_planners"):
        for large, count in enumerate(setting.sizes(23, 500)):
            positions = scattered(count, 9 * count**0.5, (0, 0), 20, setting.key("relay"), 1).positions
            devices = read_formation(path := table_file(setting.folder / f"devices-{count}.csv", positions))
            yield Feature(
                f"relay {planner}, {count} devices",
                "its gradients",
                timed(_gradients, dealt(digits(), devices, "iid", 0)),
                timed(relay, devices, planner=planner),
                command("relay", path, "--planner", planner),
                long=bool(large),
            )


def _gradients(task: Task) -> None:
    with one_thread():
        for number in range(ROUNDS):
            for device in task.data:
                task.gradient(device, task.first, number)
