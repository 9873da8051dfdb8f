"""The radio node: it carries the world's ticks to the batches and their answers back."""

from collections.abc import Callable, Mapping
from functools import partial

from meshflock_msgs import msg
from rosgraph_msgs.msg import Clock

from meshflock.agents.agent import Outputs
from meshflock.core.errors import BackendError
from meshflock.scenario.settings import Radio
from meshflock.sim.lockstep import Batch, Tick
from meshflock_ros.graph import LATCHED, Graph
from meshflock_ros.messages import pack_tick, stamp, unpack_answer
from meshflock_ros.names import batch_name, lockstep_topics
from meshflock_ros.pace import Pace


class RadioNode:
    def __init__(
        self, graph: Graph, radio: Radio, batches: list[Batch], timeout_s: float, require_alive: Callable[[], None]
    ) -> None:
        self._graph = graph
        self._phase_s = radio.phase_s
        self._timeout_s = timeout_s
        self._require_alive = require_alive
        self._number = 0
        self._answers: dict[Batch, msg.Answer] = {}
        self._pace = Pace()

        node = graph.add_node("radio", **radio.model_dump())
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
        waited_s = 0.0
        while silent := [batch for batch in ticks if not self._answered(batch)]:
            self._require_alive()
            if waited_s > self._timeout_s:
                raise BackendError(self._silence(silent))
            waited_s += self._graph.spin_once()
        return {batch: unpack_answer(self._answers[batch]) for batch in ticks}

    def _answered(self, batch: Batch) -> bool:
        return batch in self._answers and self._answers[batch].number == self._number

    def _silence(self, silent: list[Batch]) -> str:
        faults = (
            f"the ROS node {batch_name(batch)} {'stopped answering' if batch in self._answers else 'never started'}"
            for batch in silent
        )
        return f"{'; '.join(faults)}. To wait longer than {self._timeout_s:g} s, set MESHFLOCK_ROS_TIMEOUT_S."
