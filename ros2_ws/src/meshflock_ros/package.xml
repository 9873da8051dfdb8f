<?xml version="1.0"?>
<package format="3">
  <name>meshflock_ros</name>
  <version>0.2.0</version>
  <description>Runs meshflock's agents in rclpy nodes, over DDS, with kinematic, Gazebo or PX4 vehicles</description>
  <maintainer email="maintainers@meshflock.invalid">The meshflock maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The meshflock core has no rosdep key: install it with pip. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>gz_tools_vendor</exec_depend>
  <exec_depend>iproute2</exec_depend>
  <exec_depend>meshflock_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>util-linux</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- The first releases with Python bindings. -->
  <exec_depend version_gte="0.0.11">gz_math_vendor</exec_depend>
  <exec_depend version_gte="0.0.13">gz_sim_vendor</exec_depend>
  <exec_depend version_gte="0.0.14">sdformat_vendor</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
