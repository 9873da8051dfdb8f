#!/usr/bin/env bash
# Builds meshflock_msgs into the active pixi environment itself, so that nothing has to be sourced afterwards.
set -euo pipefail

# The ROS wheels name the Python of the machine that built them.
sed -i "s#/opt/python/cp311-cp311#$CONDA_PREFIX#g" "$CONDA_PREFIX"/share/*/cmake/*generator_pyExport.cmake

# Or the wheels would put this environment's libraries before those of the system's CMake and compiler.
export _ROS_WHEELS_BOOTSTRAP_COMPLETE=1

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
AMENT_PREFIX_PATH=$CONDA_PREFIX CMAKE_PREFIX_PATH=$CONDA_PREFIX colcon --log-base "$build/log" build \
  --base-paths ros2_ws/src/meshflock_msgs tools/tf2_msgs --build-base "$build" --install-base "$CONDA_PREFIX" --merge-install \
  --cmake-args -Wno-dev -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$CONDA_PREFIX/bin/python"
