"""The workspace's manifests and the Docker files: all of the Ubuntu route that needs no Ubuntu."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from needs import need_module

need_module("rclpy")

CHECKOUT = Path(__file__).parents[2]
SOURCES = CHECKOUT / "ros2_ws" / "src"
TOOLS = Path(sys.executable).parent
INSTALL = CHECKOUT / "tools" / "install_ubuntu.sh"

ROSDEP_KEYS = {
    "gz.math7": "gz_math_vendor",
    "gz.sim8": "gz_sim_vendor",
    "numpy": "python3-numpy",
    "psutil": "python3-psutil",
}
WITH_THE_CORE = {"meshflock", "pydantic", "typer"}
# Programs and plug-ins.
USED_OTHERWISE = {
    "meshflock_ros": {"gz_tools_vendor", "iproute2", "rmw_fastrtps_cpp", "sdformat_vendor", "util-linux"},
    "meshflock_bringup": {"ros2launch", "rviz2"},
}


def run(*command, cwd=CHECKOUT, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def imported(package):
    for file in (SOURCES / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())) if file.name != "setup.py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                for module in [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]:
                    yield module if module.startswith("gz.") else module.partition(".")[0]


def declared(package):
    return {each.text for each in ElementTree.parse(SOURCES / package / "package.xml").iter("exec_depend")}


@pytest.mark.parametrize("package", USED_OTHERWISE)
def test_a_manifest_names_just_what_its_package_imports(package):
    modules = set(imported(package)) - sys.stdlib_module_names - WITH_THE_CORE - {package}
    assert {ROSDEP_KEYS.get(module, module) for module in modules} | USED_OTHERWISE[package] == declared(package)


def test_the_companion_leaves_out_just_gazebo_and_rviz():
    left_out = re.search(r'companion\).* left_out="(.*?)"', INSTALL.read_text())[1].split()
    needs = declared("meshflock_ros") | declared("meshflock_bringup")
    assert set(left_out) == {key for key in needs if key.endswith("_vendor")} | {"rviz2"}


def test_colcon_installs_every_launch_file_with_its_scenario(tmp_path):
    prefixes = dict.fromkeys(("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"), sys.prefix)
    cmake = ["--cmake-args", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={sys.executable}"]
    build = [TOOLS / "colcon", "build", "--base-paths", SOURCES / "meshflock_bringup", *cmake]
    run(*build, cwd=tmp_path, _ROS_WHEELS_BOOTSTRAP_COMPLETE="1", **prefixes)
    prefix = tmp_path / "install" / "meshflock_bringup"
    assert any(prefix.glob("lib/*/*-packages/meshflock_bringup/description.py"))
    for file in *CHECKOUT.glob("launch/*.py"), *CHECKOUT.glob("config/**/*.*"):
        assert (prefix / "share" / "meshflock_bringup" / file.relative_to(CHECKOUT)).is_file()


def test_the_docker_files_and_scripts_pass_their_linters():
    run(TOOLS / "hadolint", *CHECKOUT.glob("docker/*.Dockerfile"))
    run(TOOLS / "shellcheck", *CHECKOUT.glob("tools/*.sh"), *CHECKOUT.glob("docker/*.sh"))
    services = run(TOOLS / "docker-compose", "--file", "docker/compose.yaml", "--profile", "*", "config", "--services")
    assert set(services.split()) == {"papers", "station", "uav"}


def test_the_images_get_all_that_the_install_reads():
    kept = {line[1:] for line in (CHECKOUT / ".dockerignore").read_text().split() if line.startswith("!")}
    assert all((CHECKOUT / path).exists() for path in kept)
    bundled = re.findall(r'"(\w+)" = "meshflock/', (CHECKOUT / "pyproject.toml").read_text())
    assert bundled
    assert kept >= {*bundled, "src", "launch", "ros2_ws/src", "tools/install_ubuntu.sh"}


def test_the_install_stops_with_the_cure_where_ros_is_not_sourced():
    done = subprocess.run([INSTALL], env={"PATH": os.defpath}, capture_output=True, text=True)
    assert (done.returncode, "source /opt/ros/jazzy/setup.bash" in done.stderr) == (2, True)
