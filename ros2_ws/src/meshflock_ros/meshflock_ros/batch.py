"""Steps one batch's host for each tick, and shows what it did on its nodes' topics."""

from collections.abc import Callable
from functools import partial

from meshflock_msgs import msg
from tf2_msgs.msg import TFMessage

from meshflock.agents.agent import Outputs
from meshflock.core.arrays import Floats
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Batch, Tick
from meshflock_ros.assignment import Assignment
from meshflock_ros.graph import LATCHED, Graph
from meshflock_ros.messages import ENDED, pack_answer, unpack_tick
from meshflock_ros.names import batch_name, lockstep_topics
from meshflock_ros.outlet import EventLog, Latest
from meshflock_ros.pace import Pace
from meshflock_ros.services import serve_station, serve_uav
from meshflock_ros.vehicle import VehicleNodes


class BatchNodes:
    def __init__(self, graph: Graph, assignment: Assignment, batch: Batch, on_end: Callable[[], None]) -> None:
        scenario = assignment.scenario
        self._host = Host(scenario, batch, assignment.received, assignment.wall_clock)
        self._phase_s, self._on_end = scenario.settings.radio.phase_s, on_end
        self._journey = scenario.journey if batch.role == "uav" and scenario.journey.moves else None
        self._setpoints: Floats | None = None
        self.ticks, self._time_s = 0, 0.0
        self._pace = Pace()

        node = graph.add_node(batch_name(batch))
        flies = batch.role in ("uav", "relay")
        self._vehicles = {row: VehicleNodes(graph, scenario, row) for row in batch.nodes if flies}
        self._destroyed: set[int] = set()
        self._events = EventLog(node, "~/events")
        self._outlets: list[Latest | EventLog] = [self._events]
        for row, vehicle in self._vehicles.items():
            self._outlets += [vehicle.setpoint, vehicle.progress, vehicle.events]
            if batch.role == "uav":
                serve_uav(vehicle.policy, self._host, row, partial(self._is_alive, row))
        if batch.role == "station":
            serve_station(node, self._host, scenario, lambda: self._time_s)
        self._transforms = node.create_publisher(TFMessage, "tf", 100) if flies else None
        self._host.storage.on_delivered = self._publish_file

        ticks, answers = lockstep_topics(graph.domain.token, batch)
        self._answers = node.create_publisher(msg.Answer, answers, LATCHED)
        node.create_subscription(msg.Tick, ticks, self._step, LATCHED)

    def publish_changes(self) -> None:
        for outlet in self._outlets:
            outlet.publish()

    def _is_alive(self, row: int) -> bool:
        return row not in self._destroyed

    def _publish_file(self, row: int, name: str, content: bytes) -> None:
        self._vehicles[row].publish_file(self._time_s, name, content)

    def _step(self, message: msg.Tick) -> None:
        if message.number == ENDED:
            self._on_end()
        if message.number <= self.ticks:
            return  # DDS repeats a latched message to a process that it lost and found again.
        tick = unpack_tick(message)
        self.ticks, self._time_s = message.number, tick.phase * self._phase_s
        outputs = self._host.step(tick)
        answer = pack_answer(message.number, outputs, self._time_s)
        # Answer first, so that the radio works while this process sees to its topics.
        self._answers.publish(answer)
        self._show(tick, outputs, answer.events)

    def _show(self, tick: Tick, outputs: Outputs, events: list[msg.Event]) -> None:
        time_s, due = self._time_s, self._pace.due(self._time_s)
        if len(self._destroyed) != len(tick.alive) - tick.alive.sum():
            self._destroyed = {row for row, alive in zip(self._vehicles, tick.alive, strict=True) if not alive}
        for event in events:
            if event.node not in self._vehicles:
                self._events.note(event)
            elif self._is_alive(event.node):
                self._vehicles[event.node].events.note(event)
        if not due and outputs.setpoints is None and outputs.holdings is None:
            return
        living = [(k, vehicle) for k, (row, vehicle) in enumerate(self._vehicles.items()) if self._is_alive(row)]
        offset = self._journey.offset(time_s) if self._journey else 0.0
        if outputs.setpoints is not None:
            self._setpoints = outputs.setpoints
        if self._setpoints is not None and (outputs.setpoints is not None or (due and self._journey)):
            setpoints = (self._setpoints + offset).tolist()
            for k, vehicle in living:
                vehicle.setpoint.note(time_s, setpoints[k])
        if outputs.holdings is not None:
            holdings = outputs.holdings.tolist()
            for k, vehicle in living:
                vehicle.progress.note(time_s, holdings[k])
        if due:
            self.publish_changes()
            positions = tick.positions + offset
            for k, vehicle in living:
                vehicle.publish_odometry(time_s, positions[k])
            if self._transforms and living and self._transforms.get_subscription_count():
                transforms = [vehicle.transform(time_s, positions[k]) for k, vehicle in living]
                self._transforms.publish(TFMessage(transforms=transforms))
