# Everything that `ros2 launch` needs, with Gazebo, RViz and PyTorch. Build it from the top of the checkout.
FROM ros:jazzy-ros-base

WORKDIR /opt/meshflock
COPY . .
RUN DEBIAN_FRONTEND=noninteractive PIP_NO_CACHE_DIR=1 /ros_entrypoint.sh tools/install_ubuntu.sh \
    && rm -rf /var/lib/apt/lists/* ros2_ws/build ros2_ws/log

# Ubuntu's own unprivileged user.
USER 1000
WORKDIR /home/ubuntu
# Only on SIGINT does `ros2 launch` wait for the results.
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/meshflock/docker/entrypoint.sh"]
CMD ["ros2", "launch", "meshflock_bringup", "papers.launch.py"]
