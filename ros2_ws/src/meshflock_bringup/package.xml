<?xml version="1.0"?>
<package format="3">
  <name>meshflock_bringup</name>
  <version>0.2.0</version>
  <description>Launch files, scenarios and the RViz configuration of meshflock</description>
  <maintainer email="maintainers@meshflock.invalid">The meshflock maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>meshflock_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
