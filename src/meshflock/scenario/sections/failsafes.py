"""The keys of a scenario's `failsafes` section: what a deployed vehicle does by itself."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from meshflock.scenario.fields import Number, Section

Action = Literal["continue", "hold", "land"]
Stop = Literal["hold", "land"]
Seconds = Annotated[Number, Field(ge=0.5, le=3600)]
Percent = Annotated[Number, Field(ge=0, le=100)]


class Failsafes(Section):
    lost_station: Action = "continue"
    """When the station has not been heard, even through a deputy, for `lost_station_s`."""
    lost_station_s: Annotated[Seconds, Field(ge=3)] = 10.0
    lost_neighbours: Action = "continue"
    """When no UAV has been heard for `lost_neighbours_s`. One that holds or lands cannot fly its healing order."""
    lost_neighbours_s: Annotated[Seconds, Field(ge=3)] = 10.0
    low_battery: Action = "land"
    """When the battery is below `low_battery_percent`."""
    low_battery_percent: Percent = 25.0
    start_battery_percent: Percent = 40.0
    """A vehicle with less does not arm."""
    stale_position: Stop = "hold"
    """When the autopilot has reported no position for `stale_position_s`."""
    stale_position_s: Seconds = 2.0
    fence_breach: Stop = "hold"
    """When a vehicle is outside the fence, in a no-fly zone or above the ceiling, by more than `fence_slack_m`."""
    fence_slack_m: Annotated[Number, Field(ge=0.1, le=100)] = 1.0
    destroyed: Stop = "hold"
    """What a vehicle does, besides falling silent on the mesh, when the operator destroys it."""
    hung_s: Seconds = 3.0
    """A PX4 vehicle holds while its program has not looked at it for this long."""
    clock_error_s: Annotated[Number, Field(ge=0.001, le=10)] = 0.5
    """A machine whose clock is further than this from the station's refuses to start."""

    @model_validator(mode="after")
    def _charged_enough_to_fly(self) -> "Failsafes":
        if self.start_battery_percent < self.low_battery_percent:
            raise ValueError(
                f"a vehicle could start with a battery that is low already. Raise start_battery_percent "
                f"({self.start_battery_percent:g}) to at least low_battery_percent ({self.low_battery_percent:g})."
            )
        return self
