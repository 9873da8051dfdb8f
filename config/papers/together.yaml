# All three papers in one small mission, each on its own method. A strike splits ten UAVs in two.
name: The papers' methods
seed: 1

swarm:
  formation:
    positions:
      1: [20, 60, 62]
      2: [95, 55, 66]
      3: [180, 60, 62]
      4: [262, 66, 65]
      5: [340, 58, 61]
      6: [24, 150, 65]
      7: [100, 146, 61]
      8: [178, 152, 66]
      9: [256, 148, 62]
      10: [336, 154, 64]

radio:
  range_m: 120

disseminate:
  method: gnn
  files:
    - {path: ../landslide/tiles/E1.jpg, holder: 1}
    - {path: ../landslide/tiles/D4.jpg, holder: 10}
    # These are taken while the swarm is split, so they cross only once it has healed.
    - {path: ../landslide/tiles/D1.jpg, holder: 6, at_s: 6}
    - {path: ../landslide/tiles/E4.jpg, holder: 5, at_s: 6}

heal:
  method: addiff-gt

damage:
  - {at_s: 5, lost: [3, 8]}

relay:
  devices:
    positions:
      camp-1: [169, 107, 0]
      camp-2: [166, 110, 0]
      camp-3: [171, 111, 0]
      west-1: [175, 97, 0]
      west-2: [174, 93, 0]
      west-3: [178, 95, 0]
      east-1: [184, 96, 0]
      east-2: [187, 94, 0]
      east-3: [183, 100, 0]
  walls: [[180, 90, 180, 105]]
  planner: paper
  rounds: 30
