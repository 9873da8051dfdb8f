"""Steps one batch's host for each tick, and shows what it did on its nodes' topics."""

from pathlib import Path

from meshflock_msgs import msg

from meshflock.agents.agent import Outputs
from meshflock.core.arrays import Floats
from meshflock.scenario.scenario import Scenario
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Batch, Tick
from meshflock_ros.graph import LATCHED, Graph
from meshflock_ros.messages import pack_answer, unpack_tick
from meshflock_ros.names import batch_name, lockstep_topics
from meshflock_ros.outlet import EventLog, Latest
from meshflock_ros.pace import Pace
from meshflock_ros.vehicle import VehicleNodes


class BatchNodes:
    def __init__(self, graph: Graph, scenario: Scenario, batch: Batch, received: Path | None) -> None:
        self._host = Host(scenario, batch, received)
        self._phase_s = scenario.settings.radio.phase_s
        self._journey = scenario.journey if batch.role == "uav" and scenario.journey.moves else None
        self._setpoints: Floats | None = None
        self._number = 0
        self._pace = Pace()

        node = graph.add_node(batch_name(batch))
        flies = batch.role in ("uav", "relay")
        self._vehicles = {row: VehicleNodes(graph, scenario, row) for row in batch.nodes if flies}
        self._events = EventLog(node, "~/events")
        self._outlets: list[Latest | EventLog] = [self._events]
        for vehicle in self._vehicles.values():
            self._outlets += [vehicle.setpoint, vehicle.progress, vehicle.events]

        ticks, answers = lockstep_topics(graph.domain.token, batch)
        self._answers = node.create_publisher(msg.Answer, answers, LATCHED)
        node.create_subscription(msg.Tick, ticks, self._step, LATCHED)

    def publish_changes(self) -> None:
        for outlet in self._outlets:
            outlet.publish()

    def _step(self, message: msg.Tick) -> None:
        if message.number <= self._number:
            return  # DDS repeats a latched message to a process that it lost and found again.
        self._number = message.number
        tick = unpack_tick(message)
        time_s = tick.phase * self._phase_s
        outputs = self._host.step(tick)
        answer = pack_answer(message.number, outputs, time_s)
        # Answer first, so that the radio works while this process sees to its topics.
        self._answers.publish(answer)
        self._show(time_s, tick, outputs, answer.events)

    def _show(self, time_s: float, tick: Tick, outputs: Outputs, events: list[msg.Event]) -> None:
        vehicles = zip(self._vehicles.items(), tick.alive.tolist(), strict=True)
        living = {row: (place, vehicle) for place, ((row, vehicle), alive) in enumerate(vehicles) if alive}
        for event in events:
            if event.node not in self._vehicles:
                self._events.note(event)
            elif event.node in living:
                self._vehicles[event.node].events.note(event)
        due, offset = self._pace.due(time_s), self._journey.offset(time_s) if self._journey else 0.0
        if outputs.setpoints is not None:
            self._setpoints = outputs.setpoints
        for place, vehicle in living.values():
            if self._setpoints is not None and (outputs.setpoints is not None or (due and self._journey)):
                vehicle.setpoint.note(time_s, (self._setpoints[place] + offset).tolist())
            if outputs.holdings is not None:
                vehicle.progress.note(time_s, outputs.holdings[place].tolist())
        if due:
            self.publish_changes()
            for place, vehicle in living.values():
                vehicle.publish_odometry(time_s, tick.positions[place] + offset)
