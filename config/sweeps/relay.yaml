# The relay paper's setting, on a new layout for each seed. A method may set several keys.
format: 1
name: Learning through a relay

relay: {layout: paper, rounds: 100}
methods:
  tour: {planner: tour}
  paper: {planner: paper}
  no relay: {relays: 0}
vary:
  split: [iid, disjoint]
seeds: 5
