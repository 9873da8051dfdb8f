"""What runs inside the Gazebo server, in its own Python."""
