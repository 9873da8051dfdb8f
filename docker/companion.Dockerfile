# One UAV's nodes, on amd64 or arm64, without Gazebo, RViz or PyTorch. Build it from the top of the checkout.
FROM ros:jazzy-ros-core

WORKDIR /opt/meshflock
COPY . .
RUN DEBIAN_FRONTEND=noninteractive PIP_NO_CACHE_DIR=1 /ros_entrypoint.sh tools/install_ubuntu.sh companion \
    && apt-get purge --yes --auto-remove g++ \
    && rm -rf /var/lib/apt/lists/* ros2_ws/build ros2_ws/log

# Ubuntu's own unprivileged user.
USER 1000
WORKDIR /home/ubuntu
# Only on SIGINT does `ros2 launch` wait for its processes.
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/meshflock/docker/entrypoint.sh", "ros2", "launch", "meshflock_bringup", "uav.launch.py"]
