"""The two nodes of one vehicle, in its own namespace."""

from array import array

from geometry_msgs.msg import Point, PointStamped, TransformStamped, Vector3
from meshflock_msgs.msg import File, Progress
from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from meshflock.core.arrays import Floats
from meshflock.results.ros_names import WORLD_FRAME, body_frame, vehicle_namespace
from meshflock.scenario.scenario import Scenario
from meshflock_ros.graph import Graph
from meshflock_ros.messages import stamp
from meshflock_ros.outlet import EventLog, Latest


class VehicleNodes:
    def __init__(self, graph: Graph, scenario: Scenario, row: int) -> None:
        settings, vehicle_id = scenario.settings, scenario.vehicle_ids[row]
        namespace = vehicle_namespace(row, vehicle_id)
        if settings.relay and vehicle_id in settings.relay.ids:
            speed_m_s, method = settings.relay.speed_m_s, settings.relay.planner
        else:
            speed_m_s, method = float(scenario.fleet.speeds_m_s[row]), settings.disseminate.method

        mobility = graph.add_node("mobility", namespace, id=vehicle_id, speed_m_s=speed_m_s)
        self.setpoint = Latest(mobility, PointStamped, "setpoint", _setpoint)
        self._odometry = mobility.create_publisher(Odometry, "odometry", 10)
        self._body_frame = body_frame(row, vehicle_id)
        self._last_seen: tuple[float, Floats] | None = None

        self.policy = policy = graph.add_node("policy", namespace, id=vehicle_id, method=method)
        self.progress = Latest(policy, Progress, "progress", _progress)
        self.events = EventLog(policy, "events")
        self._files = policy.create_publisher(File, "received", 10)

    def publish_file(self, time_s: float, name: str, content: bytes) -> None:
        if self._files.get_subscription_count():
            self._files.publish(File(stamp=stamp(time_s), name=name, data=array("B", content)))

    def transform(self, time_s: float, position: Floats) -> TransformStamped:
        message = TransformStamped(header=_header(time_s), child_frame_id=self._body_frame)
        place = message.transform.translation
        place.x, place.y, place.z = position.tolist()
        return message

    def publish_odometry(self, time_s: float, position: Floats) -> None:
        last_seen, self._last_seen = self._last_seen, (time_s, position)
        if not self._odometry.get_subscription_count():
            return
        message = Odometry(header=_header(time_s), child_frame_id=self._body_frame)
        message.pose.pose.position = _point(position.tolist())
        if last_seen:
            # Attitude is not reported, so the vehicle's own frame has the map's axes.
            x, y, z = ((position - last_seen[1]) / (time_s - last_seen[0])).tolist()
            message.twist.twist.linear = Vector3(x=x, y=y, z=z)
        self._odometry.publish(message)


def _header(time_s: float) -> Header:
    return Header(stamp=stamp(time_s), frame_id=WORLD_FRAME)


def _point(position: list[float]) -> Point:
    x, y, z = position
    return Point(x=x, y=y, z=z)


def _setpoint(time_s: float, position: list[float]) -> PointStamped:
    return PointStamped(header=_header(time_s), point=_point(position))


def _progress(time_s: float, holding: list[int]) -> Progress:
    packets, digest = holding
    return Progress(stamp=stamp(time_s), packets=packets, digest=digest)
