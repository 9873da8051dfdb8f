"""A mission's vehicles as the world sees them: kinematic ones, or a plant's."""

from abc import ABC, abstractmethod

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.motion import lengths, towards
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft, Plant
from meshflock.sim.truth import Truth


class Vehicles(ABC):
    """Setpoints and believed positions are relative to the route. A destroyed vehicle is shown where it was hit."""

    def __init__(self, craft: Craft) -> None:
        self._craft = craft
        self._setpoints = craft.starts.copy()

    @property
    @abstractmethod
    def believed(self) -> Floats: ...

    @property
    @abstractmethod
    def positions(self) -> Floats: ...

    @property
    def targets(self) -> Floats:
        """Where each would truly be at its setpoint."""
        return self._setpoints + (self.positions - self.believed)

    @abstractmethod
    def advance(self, t: float) -> float:
        """As `Plant.advance`."""

    def command(self, rows: Ints, setpoints: Floats) -> None:
        if (new := (setpoints != self._setpoints[rows]).any(axis=1)).any():
            self._steer(rows[new], setpoints[new])

    @abstractmethod
    def land(self, rows: Ints) -> None: ...

    @abstractmethod
    def destroy(self, rows: Ints) -> None: ...

    def mishaps(self) -> list[tuple[int, str]]:
        """As `Plant.mishaps`."""
        return []

    @abstractmethod
    def _steer(self, rows: Ints, setpoints: Floats) -> None: ...

    def _below(self, rows: Ints) -> Floats:
        return np.asarray(self.believed[rows] - np.outer(self.positions[rows, 2] - self._craft.ground_m, (0, 0, 1)))


class KinematicVehicles(Vehicles):
    """Each flies straight to its setpoint at its speed, and stops there."""

    def __init__(self, scenario: Scenario, craft: Craft) -> None:
        super().__init__(craft)
        self._truth, self._t = Truth(scenario), 0.0
        self._starts, self._departures = craft.starts.copy(), np.zeros(len(craft.starts))
        self._still_from = 0.0
        self._believed: Floats | None = craft.starts

    @property
    def believed(self) -> Floats:
        """Worked out from each leg's start, so they do not depend on which instants were visited."""
        if self._believed is None:
            self._believed = towards(
                self._starts, self._setpoints, (self._t - self._departures) * self._craft.speeds_m_s
            )
        return self._believed

    @property
    def positions(self) -> Floats:
        return self._truth.positions(self.believed, self._t)

    def advance(self, t: float) -> float:
        if self._t <= self._still_from:
            self._believed = None
        self._t = t
        return 0.0

    def land(self, rows: Ints) -> None:
        self._truth.leave_route(rows.tolist(), self._t)
        self._steer(rows, self._below(rows))

    def destroy(self, rows: Ints) -> None:
        self._truth.leave_route(rows.tolist(), self._t)
        self._steer(rows, self.believed[rows])

    def _steer(self, rows: Ints, setpoints: Floats) -> None:
        self._starts[rows], self._departures[rows], self._setpoints[rows] = self.believed[rows], self._t, setpoints
        arrivals = self._departures + lengths(self._setpoints - self._starts) / self._craft.speeds_m_s
        self._still_from = float(arrivals.max()) + 1e-6


class PlantVehicles(Vehicles):
    def __init__(self, craft: Craft, plant: Plant) -> None:
        super().__init__(craft)
        self._plant = plant
        self._hit_at = np.full_like(craft.starts, np.nan)
        self._see(0.0)

    @property
    def believed(self) -> Floats:
        return self._believed

    @property
    def positions(self) -> Floats:
        return self._positions

    def advance(self, t: float) -> float:
        late_s = self._plant.advance(t)
        self._see(t)
        return late_s

    def land(self, rows: Ints) -> None:
        self._setpoints[rows] = self._below(rows)
        self._plant.land(rows)

    def destroy(self, rows: Ints) -> None:
        self._hit_at[rows], self._setpoints[rows] = self.positions[rows], self.believed[rows]
        self._plant.destroy(rows)

    def mishaps(self) -> list[tuple[int, str]]:
        mishaps = self._plant.mishaps()
        for row, _ in mishaps:
            self._hit_at[row] = self.positions[row]
        return mishaps

    def _steer(self, rows: Ints, setpoints: Floats) -> None:
        self._setpoints[rows] = setpoints
        self._plant.command(rows, setpoints)

    def _see(self, t: float) -> None:
        craft = self._craft
        self._positions = self._believed = np.where(np.isnan(self._hit_at), self._plant.positions, self._hit_at)
        if craft.journey.moves:
            self._believed = self._positions - np.outer(craft.on_route, craft.journey.offset(t))
