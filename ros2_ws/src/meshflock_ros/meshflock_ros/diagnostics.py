"""A run's health, as `/diagnostics` tells it."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from meshflock.core.wording import counted
from meshflock.radio.traffic import Channel, Outcome
from meshflock.results.recording import Recording
from meshflock_ros.messages import stamp

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


def diagnostics(recording: Recording) -> DiagnosticArray:
    """Of the latest sample: the network, each channel and each vehicle."""
    now = recording.samples[-1]
    clusters = int(now.cluster.max()) + 1
    statuses = [status_of("network", OK if clusters == 1 else ERROR, counted(clusters, "cluster"))]
    for channel in Channel:
        counts = {outcome.name.lower(): now.outcomes[channel, outcome] for outcome in Outcome}
        level, message = (WARN, "some frames came too late") if counts["late"] else (OK, "on time")
        statuses.append(status_of(f"{channel.name.lower()} channel", level, message, **counts))
    for row, name in enumerate(recording.scenario.vehicle_ids):
        level, message = (WARN, "held lost by the station") if now.believed_lost[row] else (OK, "flying")
        level, message = (level, message) if now.alive[row] else (ERROR, "lost")
        statuses.append(status_of(f"vehicle {name}", level, message, name, data_held=f"{now.progress[row]:.0%}"))
    return DiagnosticArray(header=Header(stamp=stamp(now.t)), status=statuses)


def status_of(name: str, level: bytes, message: str, hardware_id: str = "mesh", **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(
        level=level, name=f"meshflock: {name}", message=message, hardware_id=hardware_id, values=pairs
    )
