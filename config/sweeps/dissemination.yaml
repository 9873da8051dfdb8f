# The dissemination paper's setting: how many slots each policy needs as the swarm grows.
format: 1
name: Spreading ten packets

disseminate: {packets: 10, payload: bundle}
methods: [schedule, gnn, mst, flooding]
vary:
  uavs: [10, 20, 40]
seeds: 20
