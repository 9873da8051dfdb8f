"""One small plug-in of each kind for meshflock."""
