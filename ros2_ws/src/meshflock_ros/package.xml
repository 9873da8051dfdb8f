<?xml version="1.0"?>
<package format="3">
  <name>meshflock_ros</name>
  <version>0.1.0</version>
  <description>Runs meshflock's agents in rclpy nodes, in lock step over DDS</description>
  <maintainer email="maintainers@meshflock.invalid">The meshflock maintainers</maintainer>
  <license>NOASSERTION</license>

  <!-- The meshflock core has no rosdep key: install it with pip. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>meshflock_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
