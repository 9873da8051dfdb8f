"""The ground station. `station.Station` is the agent."""
