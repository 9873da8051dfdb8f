"""The two nodes of one vehicle, in its own namespace."""

from geometry_msgs.msg import Point, PointStamped, Vector3
from meshflock_msgs.msg import Progress
from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from meshflock.core.arrays import Floats
from meshflock.scenario.scenario import Scenario
from meshflock_ros.graph import Graph
from meshflock_ros.messages import stamp
from meshflock_ros.names import vehicle_namespace
from meshflock_ros.outlet import EventLog, Latest

_FRAME = "map"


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
        self._body_frame = f"{namespace}/base_link"
        self._last_seen: tuple[float, Floats] | None = None

        policy = graph.add_node("policy", namespace, id=vehicle_id, method=method)
        self.progress = Latest(policy, Progress, "progress", _progress)
        self.events = EventLog(policy, "events")

    def publish_odometry(self, time_s: float, position: Floats) -> None:
        last_seen, self._last_seen = self._last_seen, (time_s, position)
        if not self._odometry.get_subscription_count():
            return
        message = Odometry(header=_header(time_s), child_frame_id=self._body_frame)
        message.pose.pose.position = _point(position.tolist())
        if last_seen:
            # A kinematic vehicle never turns, so its own frame has the map's axes.
            x, y, z = ((position - last_seen[1]) / (time_s - last_seen[0])).tolist()
            message.twist.twist.linear = Vector3(x=x, y=y, z=z)
        self._odometry.publish(message)


def _header(time_s: float) -> Header:
    return Header(stamp=stamp(time_s), frame_id=_FRAME)


def _point(position: list[float]) -> Point:
    x, y, z = position
    return Point(x=x, y=y, z=z)


def _setpoint(time_s: float, position: list[float]) -> PointStamped:
    return PointStamped(header=_header(time_s), point=_point(position))


def _progress(time_s: float, holding: list[int]) -> Progress:
    packets, digest = holding
    return Progress(stamp=stamp(time_s), packets=packets, digest=digest)
