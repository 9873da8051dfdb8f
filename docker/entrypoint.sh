#!/usr/bin/env bash
# shellcheck source=/dev/null
set -e
source /opt/meshflock/ros2_ws/install/setup.bash
source /opt/meshflock/ros2_ws/.venv/bin/activate
exec "$@"
