"""SITL instances for a rehearsal, standing as a field team would have set the vehicles down and configured them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from meshflock.deploy.plant import addresses, pads
from meshflock.deploy.px4.parameters import SIMULATED
from meshflock.deploy.px4.sitl import Instance, built_in_physics, find_build
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.sections.px4 import Origin
from meshflock.scenario.settings import Settings
from meshflock.sim.plant import Craft


@contextlib.contextmanager
def simulated_vehicles(scenario: Scenario, craft: Craft, sitl: Path) -> Iterator[Settings]:
    """Gives the scenario's settings, with the origin and the addresses of the instances. Use it on the main thread."""
    build, frame, settings = find_build(sitl), Frame.at(scenario.origin), scenario.settings
    vehicles = dict(zip(craft.ids, addresses(settings.px4, craft.ids, sitl), strict=True))
    parameters = {f"PX4_PARAM_{name}": str(value) for name, value in SIMULATED.items()}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="meshflock-px4-")))
        for address, place in zip(vehicles.values(), frame.places(pads(scenario, craft)), strict=True):
            number = address.system_id - 1
            stack.callback(Instance(build, number, folder / str(number), built_in_physics(place) | parameters).kill)
        origin = Origin(**frame._asdict())
        px4 = settings.px4.model_copy(update={"origin": origin, "vehicles": vehicles})
        yield settings.model_copy(update={"origin": origin, "px4": px4})
