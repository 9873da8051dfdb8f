"""Decentralized learning on ground devices, and the waypoints of the UAV that relays for them."""
