"""The radio node: it carries the world's ticks to the batches and their answers back."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from meshflock_msgs import msg
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock

from meshflock.agents.agent import Outputs
from meshflock.core.errors import BackendError
from meshflock.sim.lockstep import Batch, Flyable, Tick
from meshflock_ros.graph import LATCHED, Graph
from meshflock_ros.messages import ENDED, pack_tick, stamp, unpack_answer
from meshflock_ros.names import batch_name, lockstep_topics
from meshflock_ros.pace import Pace
from meshflock_ros.services import serve_world


class RadioNode:
    def __init__(
        self, graph: Graph, world: Flyable, batches: list[Batch], timeout_s: float, require_alive: Callable[[], None]
    ) -> None:
        self._graph, radio = graph, world.scenario.settings.radio
        self._phase_s = radio.phase_s
        self._timeout_s = timeout_s
        self._require_alive = require_alive
        self._number = 0
        self._answers: dict[Batch, msg.Answer] = {}
        self._pace = Pace()

        of_model: dict[str, Any] = {f"model_parameters.{key}": value for key, value in radio.model_parameters.items()}
        self.node = node = graph.add_node("radio", **radio.model_dump(exclude={"model_parameters"}) | of_model)
        serve_world(node, world)
        self._clock = node.create_publisher(Clock, "clock", 1)
        self._ticks = {}
        for batch in batches:
            ticks, answers = lockstep_topics(graph.domain.token, batch)
            self._ticks[batch] = node.create_publisher(msg.Tick, ticks, LATCHED)
            node.create_subscription(msg.Answer, answers, partial(self._answers.__setitem__, batch), LATCHED)

    def exchange(self, ticks: Mapping[Batch, Tick]) -> dict[Batch, Outputs]:
        self._number += 1
        for batch, tick in ticks.items():
            self._ticks[batch].publish(pack_tick(self._number, tick))
            if self._pace.due(time_s := tick.phase * self._phase_s):
                self._clock.publish(Clock(clock=stamp(time_s)))
        self._wait(lambda: [batch for batch in ticks if not self._answered(batch)])
        return {batch: unpack_answer(self._answers[batch]) for batch in ticks}

    def wait_for_nodes(self) -> None:
        self._wait(lambda: [batch for batch, ticks in self._ticks.items() if not ticks.get_subscription_count()])

    def close(self) -> None:
        """Tell nodes on other machines, which are not our children, that the run has ended."""
        for ticks in self._ticks.values():
            ticks.publish(msg.Tick(number=ENDED))
        for ticks in self._ticks.values():
            ticks.wait_for_all_acked(Duration(seconds=0.2))

    def _wait(self, for_batches: Callable[[], list[Batch]]) -> None:
        waited_s = 0.0
        while silent := for_batches():
            self._require_alive()
            if waited_s > self._timeout_s:
                raise BackendError(self._silence(silent))
            waited_s += self._graph.spin_once()

    def _answered(self, batch: Batch) -> bool:
        return batch in self._answers and self._answers[batch].number == self._number

    def _silence(self, silent: list[Batch]) -> str:
        faults = (
            f"the ROS node {batch_name(batch)} {'stopped answering' if batch in self._answers else 'never started'}"
            for batch in silent
        )
        return f"{'; '.join(faults)}. To wait longer than {self._timeout_s:g} s, set MESHFLOCK_ROS_TIMEOUT_S."
