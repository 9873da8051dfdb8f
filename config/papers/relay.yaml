# The relay paper's setting: 23 devices in three clusters, one of them cut by a wall, learn through a relay at 10 m.
name: Learning through a relay
seed: 1

swarm:
  formation: {positions: {scout: [180, 105, 40]}}  # A mission needs a swarm. This one only hovers.

relay:
  devices: ../landslide/devices.csv
  walls: [[180, 90, 180, 105]]
  planner: paper
  rounds: 500
