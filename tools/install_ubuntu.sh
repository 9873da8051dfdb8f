#!/usr/bin/env bash
# Installs meshflock on Ubuntu 24.04 beside apt's ROS 2 Jazzy, into ros2_ws/.venv and ros2_ws/install.
# With `companion` it leaves out Gazebo, RViz and PyTorch, which a UAV's own computer does not need.
set -euo pipefail
cd "$(dirname "$0")/../ros2_ws"

case "${1:-}" in
  "") extras=px4,train left_out="" gazebo=(ros-jazzy-{gz-sim,gz-math,sdformat}-vendor) ;;
  companion) extras=px4 left_out="gz_math_vendor gz_sim_vendor gz_tools_vendor sdformat_vendor rviz2" gazebo=() ;;
  *) echo "usage: $0 [companion]" >&2 && exit 2 ;;
esac
if [[ ${ROS_DISTRO:-} != jazzy ]]; then
  echo "ROS 2 Jazzy is not sourced. Install ros-jazzy-ros-base, and run: source /opt/ros/jazzy/setup.bash" >&2
  exit 2
fi
sudo=()
((EUID == 0)) || sudo=(sudo)

# rosdep upgrades nothing, and earlier releases lack rclpy's events executor and Gazebo's Python bindings.
"${sudo[@]}" apt-get update
"${sudo[@]}" apt-get install --yes --no-install-recommends \
  g++ make python3-colcon-common-extensions python3-dev python3-rosdep python3-venv ros-jazzy-rclpy "${gazebo[@]}"
[[ -e /etc/ros/rosdep/sources.list.d/20-default.list ]] || "${sudo[@]}" rosdep init
rosdep update --rosdistro jazzy
rosdep install --from-paths src --ignore-src --default-yes --skip-keys "$left_out"

# ROS's modules were built for NumPy 1.26. PyTorch would bring a setuptools too new for colcon.
python3 -m venv --system-site-packages .venv
.venv/bin/pip install "..[$extras]" "numpy<2" "setuptools<80"
.venv/bin/python -m colcon build --base-paths src --cmake-args -DBUILD_TESTING=OFF

echo "Done. In each new terminal, run: source $PWD/install/setup.bash && source $PWD/.venv/bin/activate"
