"""Each run here has a network namespace to itself, so what it opens stays inside and nothing else is listed."""

from pathlib import Path

from needs import need_module, private_network

need_module("rclpy")

from ros.missions import write_endless_scenario, write_scenario

LOOPBACK, EVERYWHERE = "0100007F", "00000000"
OPEN_PROFILE = """<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="open" is_default_profile="true"><rtps/></participant>
</profiles>"""


def bound_addresses(flight):
    tables = [Path(f"/proc/{flight.process.pid}/net/{kind}").read_text() for kind in ("udp", "udp6", "tcp", "tcp6")]
    return {row.split()[1].split(":")[0] for table in tables for row in table.splitlines()[1:]}


def test_stray_settings_do_not_open_dds(tmp_path, start):
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text(OPEN_PROFILE)
    flight = start(
        write_endless_scenario(tmp_path),
        folder=tmp_path,
        prefix=private_network(),
        FASTRTPS_DEFAULT_PROFILES_FILE="/no/such/profile.xml",
        FASTDDS_BUILTIN_TRANSPORTS="LARGE_DATA",
        RMW_IMPLEMENTATION="rmw_cyclonedds_cpp",
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DISCOVERY_SERVER="127.0.0.1:11811",
        ROS_LOCALHOST_ONLY="1",
    )
    flight.until_flying()
    assert bound_addresses(flight) == {LOOPBACK}


def test_the_user_can_open_dds(tmp_path, start):
    flight = start(
        write_endless_scenario(tmp_path),
        prefix=private_network(),
        MESHFLOCK_ROS_NETWORK="1",
        FASTDDS_BUILTIN_TRANSPORTS="UDPv4",
    )
    flight.until_flying()
    assert EVERYWHERE in bound_addresses(flight)
    assert "open to the network" in flight.stderr


def test_a_run_stops_if_dds_ignores_the_profile(tmp_path, start):
    flight = start(
        write_scenario(tmp_path),
        script="fly_beside_ros.py",
        prefix=private_network(),
        FASTDDS_BUILTIN_TRANSPORTS="UDPv4",
    )
    assert flight.wait() == 0, flight.stderr
    assert "DDS opened sockets beyond loopback" in flight.stdout
