# The dissemination paper's setting: 20 UAVs at 40 per square kilometre with a range of 250 m. Ten hold a tile each.
name: Dissemination by the GNN
seed: 1

swarm:
  formation: {count: 20, density_per_km2: 40, seed: 1}
  speed_m_s: 3

radio:
  range_m: 250

disseminate:
  method: gnn
  files:
    - {path: ../landslide/tiles/A1.jpg, holder: 0, at_s: 2}
    - {path: ../landslide/tiles/A2.jpg, holder: 2, at_s: 4}
    - {path: ../landslide/tiles/A3.jpg, holder: 4, at_s: 6}
    - {path: ../landslide/tiles/A4.jpg, holder: 6, at_s: 8}
    - {path: ../landslide/tiles/A5.jpg, holder: 8, at_s: 10}
    - {path: ../landslide/tiles/B1.jpg, holder: 10, at_s: 12}
    - {path: ../landslide/tiles/B2.jpg, holder: 12, at_s: 14}
    - {path: ../landslide/tiles/B3.jpg, holder: 14, at_s: 16}
    - {path: ../landslide/tiles/B4.jpg, holder: 16, at_s: 18}
    - {path: ../landslide/tiles/B5.jpg, holder: 18, at_s: 20}
