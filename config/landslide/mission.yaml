# Forty UAVs hover over a valley after a landslide. Each photographs the tile below it, and every UAV needs
# the whole map. On the valley floor, 23 devices of the rescue teams learn one model together through a relay.
name: Landslide survey
seed: 7

swarm:
  formation: formation.csv
  speed_m_s: 5
  separation_m: 5

radio:
  range_m: 120
  loss: 0.05

damage:
  - {at_s: 25, lost: [4, 5, 12, 13, 20, 21, 28, 29, 36, 37]}  # a band across the valley, along the slide
  - {at_s: 100, lost: [7, 15, 23, 31, 39]}  # cuts off the eastern edge

relay:
  devices: devices.csv
  walls: [[180, 90, 180, 105]]
  rounds: 150

# The outer tiles are taken while the swarm is split, so they cross only once it has healed.
disseminate:
  files:
    - {path: tiles/A1.jpg, holder: 1, at_s: 103}
    - {path: tiles/A2.jpg, holder: 2, at_s: 28}
    - {path: tiles/A3.jpg, holder: 3}
    - {path: tiles/A4.jpg, holder: 4}
    - {path: tiles/A5.jpg, holder: 5}
    - {path: tiles/A6.jpg, holder: 6}
    - {path: tiles/A7.jpg, holder: 7, at_s: 28}
    - {path: tiles/A8.jpg, holder: 8, at_s: 103}
    - {path: tiles/B1.jpg, holder: 9, at_s: 103}
    - {path: tiles/B2.jpg, holder: 10, at_s: 28}
    - {path: tiles/B3.jpg, holder: 11}
    - {path: tiles/B4.jpg, holder: 12}
    - {path: tiles/B5.jpg, holder: 13}
    - {path: tiles/B6.jpg, holder: 14}
    - {path: tiles/B7.jpg, holder: 15, at_s: 28}
    - {path: tiles/B8.jpg, holder: 16, at_s: 103}
    - {path: tiles/C1.jpg, holder: 17, at_s: 103}
    - {path: tiles/C2.jpg, holder: 18, at_s: 28}
    - {path: tiles/C3.jpg, holder: 19}
    - {path: tiles/C4.jpg, holder: 20}
    - {path: tiles/C5.jpg, holder: 21}
    - {path: tiles/C6.jpg, holder: 22}
    - {path: tiles/C7.jpg, holder: 23, at_s: 28}
    - {path: tiles/C8.jpg, holder: 24, at_s: 103}
    - {path: tiles/D1.jpg, holder: 25, at_s: 103}
    - {path: tiles/D2.jpg, holder: 26, at_s: 28}
    - {path: tiles/D3.jpg, holder: 27}
    - {path: tiles/D4.jpg, holder: 28}
    - {path: tiles/D5.jpg, holder: 29}
    - {path: tiles/D6.jpg, holder: 30}
    - {path: tiles/D7.jpg, holder: 31, at_s: 28}
    - {path: tiles/D8.jpg, holder: 32, at_s: 103}
    - {path: tiles/E1.jpg, holder: 33, at_s: 103}
    - {path: tiles/E2.jpg, holder: 34, at_s: 28}
    - {path: tiles/E3.jpg, holder: 35}
    - {path: tiles/E4.jpg, holder: 36}
    - {path: tiles/E5.jpg, holder: 37}
    - {path: tiles/E6.jpg, holder: 38}
    - {path: tiles/E7.jpg, holder: 39, at_s: 28}
    - {path: tiles/E8.jpg, holder: 40, at_s: 103}
