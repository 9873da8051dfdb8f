"""The services by which a user, or a user's node, commands a run."""

from collections.abc import Callable
from typing import Any

from meshflock_msgs.srv import Destroy, GoTo, Share
from rclpy.node import Node
from std_srvs.srv import Trigger

from meshflock.agents.station.operator import Command
from meshflock.core.errors import InputError, MeshflockError, require_among
from meshflock.scenario.scenario import Scenario
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Flyable


def serve(node: Node, kind: type, name: str, act: Callable[[Any], object]) -> None:
    """The reply gives any MeshflockError as the reason for a refusal."""

    def reply(request: Any, response: Any) -> Any:
        try:
            act(request)
        except MeshflockError as refusal:
            response.message = str(refusal)
        else:
            response.success = True
        return response

    node.create_service(kind, name, reply)


def serve_station(node: Node, host: Host, scenario: Scenario, now_s: Callable[[], float]) -> None:
    def go_to(request: GoTo.Request) -> None:
        x, y, z = (request.place.x, request.place.y, request.place.z) - scenario.journey.offset(now_s())
        host.command(Command("go_to", int(scenario.formation.rows([request.id])[0]), (x, y, z)))

    serve(node, Trigger, "~/hold", lambda _: host.command(Command("hold")))
    serve(node, Trigger, "~/resume", lambda _: host.command(Command("resume")))
    serve(node, Trigger, "~/land", lambda _: host.command(Command("land")))
    serve(node, GoTo, "~/go_to", go_to)


def serve_uav(node: Node, host: Host, row: int, is_alive: Callable[[], bool]) -> None:
    def share(request: Share.Request) -> None:
        if not is_alive():
            raise InputError("this UAV has been destroyed. Hand the file to another.")
        host.share(row, request.name, request.data.tobytes())

    serve(node, Share, "share", share)


def serve_world(node: Node, world: Flyable) -> None:
    def destroy(request: Destroy.Request) -> None:
        ids = world.scenario.vehicle_ids
        for name in request.ids:
            require_among("id", name, ids)
        world.destroy([ids.index(name) for name in request.ids])

    serve(node, Destroy, "~/destroy", destroy)
