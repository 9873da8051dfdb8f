"""A deployed program in this machine's ROS graph. It only asks and tells the program, as the operator's commands do."""

from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from meshflock_msgs.srv import Destroy, GoTo, Share
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from meshflock.core.atomic import write_whole
from meshflock.core.errors import BackendError, InputError
from meshflock.deploy.programs.control import Status, ask
from meshflock.deploy.programs.manifest import OUTBOX, Manifest
from meshflock.deploy.programs.outbox import require_visible_name
from meshflock.deploy.programs.view import troubles
from meshflock.results.ros_names import WORLD_FRAME, body_frame, vehicle_namespace
from meshflock_ros.diagnostics import ERROR, OK, WARN, status_of
from meshflock_ros.graph import Graph
from meshflock_ros.messages import stamp
from meshflock_ros.services import serve

_EVERY_S = 0.2
_ORDERS = "start", "hold", "resume", "return", "land", "rekey"


class Bridge:
    def __init__(self, graph: Graph, bundle: Path) -> None:
        self._bundle, self._manifest = bundle, Manifest.of(bundle)
        program, name, node_number = self._manifest.program, self._manifest.id, self._manifest.node
        namespace = vehicle_namespace(node_number, name) if program == "uav" else ""
        self._node = node = graph.add_node(program, namespace, id=name)
        node.set_parameters([Parameter("use_sim_time", value=False)])
        self._transforms = node.create_publisher(TFMessage, "/tf", 10)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        if program == "station":
            for verb in _ORDERS:
                serve(node, Trigger, f"~/{verb}", lambda _, verb=verb: ask(bundle, verb))  # type: ignore[misc]
            serve(node, GoTo, "~/go_to", self._go_to)
            serve(node, Destroy, "~/destroy", lambda request: [ask(bundle, "destroy", each) for each in request.ids])
        elif (bundle / OUTBOX).is_dir():
            serve(node, Share, "share", self._share)
        node.create_timer(_EVERY_S, self._publish)

    def _go_to(self, request: GoTo.Request) -> None:
        ask(self._bundle, "go-to", request.id, *map(repr, (request.place.x, request.place.y, request.place.z)))

    def _share(self, request: Share.Request) -> None:
        require_visible_name(request.name)
        if (path := self._bundle / OUTBOX / request.name).exists():
            raise InputError(f"the outbox has a {request.name!r} already. Choose another name.")
        try:
            write_whole(path, request.data.tobytes())
        except OSError as error:
            raise InputError(f"the outbox did not take it: {error.strerror}.") from None

    def _publish(self) -> None:
        header, name = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=WORLD_FRAME), self._manifest.id
        try:
            status = ask(self._bundle)
        except BackendError as error:
            self._diagnostics.publish(DiagnosticArray(header=header, status=[status_of(name, ERROR, str(error), name)]))
            return
        header.stamp = stamp(status["time"])
        self._diagnostics.publish(DiagnosticArray(header=header, status=_statuses(status)))
        machines = enumerate(status["machines"]) if "machines" in status else [(self._manifest.node, status)]
        placed = [(row, machine) for row, machine in machines if machine.get("place")]
        self._transforms.publish(TFMessage(transforms=[_transform(header, *each) for each in placed]))


def _transform(header: Header, row: int, machine: Status) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=body_frame(row, machine["id"]))
    place = message.transform.translation
    place.x, place.y, place.z = map(float, machine["place"])
    return message


def _statuses(status: Status) -> list[DiagnosticStatus]:
    name, link, problems = status["id"], status["link"], status.get("problems", [])
    doing = "; ".join([status.get("stage") or status.get("activity") or "running", *problems])
    slots = (OK, "slotted") if link["slotted"] else (WARN, "unslotted, since the clock is off")
    found = [
        status_of(name, WARN if problems else OK, doing, name, recording=status["recording"]),
        status_of("link", *slots, name, skew_s=link["skew_s"], **link["dropped"]),
    ]
    for machine in status.get("machines", ()):
        level, message = WARN if troubles(machine) else OK, "; ".join([machine["activity"], *troubles(machine)])
        values = {key: machine[key] for key in ("battery_percent", "files", "heard_s")}
        found.append(status_of(f"{machine['kind']} {machine['id']}", level, message, machine["id"], **values))
    return found
