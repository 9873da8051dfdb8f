"""The relays and the ground devices. `relay.RelayUav` and `device.Devices` are the agents."""
