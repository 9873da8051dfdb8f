# The self-healing paper's density and range, with 50 UAVs in place of its 200. Half of them are lost at once.
name: Healing by AdDiff-GT
seed: 1

swarm:
  formation: {count: 50, density_per_km2: 200, seed: 1}

radio:
  range_m: 120

heal:
  method: addiff-gt

damage:
  - at_s: 5
    lost: [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46, 48]
