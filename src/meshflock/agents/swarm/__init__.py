"""The swarm's UAVs. `uav.Uavs` is the agent."""
