"""Takes the operator's commands at the station, and sees a landing through."""

import numpy as np

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MANUAL, Landing
from meshflock.agents.orders.legs import places_and_obstacles, rules_broken
from meshflock.agents.snapshot import to_bits
from meshflock.agents.station.commander import NOTICE_CYCLES, Commander
from meshflock.agents.station.operator import Command, Wishes
from meshflock.agents.station.pilot import Pilot
from meshflock.core.arrays import Bools
from meshflock.core.errors import InputError
from meshflock.safety.checker import Breach
from meshflock.safety.landing import blocked, stepped_aside
from meshflock.scenario.limits import MAX_COORDINATE_M


class Desk:
    def __init__(self, briefing: Briefing, wishes: Wishes, commander: Commander, pilot: Pilot | None) -> None:
        self._briefing, self._wishes, self._commander, self._pilot = briefing, wishes, commander, pilot
        self._accepted: list[Command] = []
        self._stepped_aside = False

    def take(self, command: Command) -> None:
        """Raises InputError if it is refused."""
        wishes = self._wishes
        if wishes.landing and command.kind != "land":
            raise InputError("the swarm is landing, and takes no other command.")
        if command.kind == "go_to":
            self._take_move(command)
        elif command.kind == "resume":
            wishes.mode, wishes.placed, wishes.stop = "fly", set(), False
        elif not wishes.landing:
            wishes.mode, wishes.stop = "hold" if command.kind == "hold" else "step aside", True
            wishes.moves = {}
        self._accepted.append(command)

    def step(self, phase: int, lost: Bools, out: Outputs) -> None:
        """`lost` is by vehicle."""
        station, pilot = self._briefing.station, self._pilot
        out.events += [Event("command", station, {"kind": kind, "row": row}) for kind, row, _ in self._accepted]
        self._accepted = []
        if self._wishes.mode == "step aside" and self._commander.at_rest and (pilot is None or pilot.at_rest(lost)):
            self._prepare_landing(phase, out)
        out.records += self._wishes.new_records()

    def _take_move(self, command: Command) -> None:
        commander, wishes, row = self._commander, self._wishes, command.row
        if not np.all(np.abs(command.place) <= MAX_COORDINATE_M):
            raise InputError(f"the place must be three numbers within {MAX_COORDINATE_M:,.0f} m.")
        if not (commander.free[row] and commander.snapshot.placed[row]):
            raise InputError("the station holds this UAV lost or stuck, or does not know its place yet.")
        if row in wishes.moves:
            raise InputError("this UAV has a move that has not started. Ask again once it has.")
        targets = wishes.targets(commander.snapshot.positions)
        targets[row] = np.round(command.place, 2)
        if broken := rules_broken(
            self._briefing, commander.snapshot, commander.terms(MANUAL, ~commander.free), targets
        ):
            rules = ", ".join(str(rule.name).lower().replace("_", "-") for rule in Breach if rule in broken)
            raise InputError(f"the straight leg there breaks these rules: {rules}. Choose another place.")
        wishes.moves[row] = targets[row]
        wishes.placed.add(row)

    def _prepare_landing(self, phase: int, out: Outputs) -> None:
        briefing, commander, wishes, uavs = self._briefing, self._commander, self._wishes, self._briefing.uavs
        swarm = places_and_obstacles(briefing, commander.snapshot, commander.terms(MANUAL, ~commander.free))
        places = np.insert(swarm, uavs, np.zeros((briefing.relays, 3)), axis=0)
        for row, place in self._pilot.places.items() if self._pilot else ():
            places[row] = place
        if not self._stepped_aside:
            self._stepped_aside = True
            targets = stepped_aside(briefing.rules, places, np.pad(commander.free, (0, len(places) - uavs)))
            wishes.moves = {row: targets[row] for row in np.flatnonzero((targets != places).any(axis=1)).tolist()}
        if not wishes.moves:
            staying = blocked(places, briefing.rules.separation_m)[: briefing.vehicles]
            landing = Landing(phase + NOTICE_CYCLES * briefing.ground.cycle, to_bits(staying))
            wishes.mode, wishes.land_body = "land", landing.encode()
            out.events.append(Event("landing", briefing.station, {"staying": np.flatnonzero(staying).tolist()}))
