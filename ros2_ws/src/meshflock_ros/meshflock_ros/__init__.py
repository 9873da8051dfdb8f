"""The `ros` back end: meshflock's agents in rclpy nodes, in lock step over DDS."""
