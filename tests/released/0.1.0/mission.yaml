format: 1
name: Ridge
seed: 3
stay_s: 2
time_limit_s: 600
swarm:
  formation: formation.csv
  speed_m_s: 6
  separation_m: 4
  takeoff_m: 1
  position_error_m: 0.5
  tracking_error_m: 0.25
  settling_s: 8
  start: known
  uavs:
    4: {speed_m_s: 5, range_m: 125}
    5: {pinned: true}
  route: {waypoints: [[130, 30, 42]], speed_m_s: 1}
radio: {range_m: 130, loss: 0.02, phase_s: 0.02, frames_per_phase: 3, frame_bytes: 1200, beacon_every: 5, ground_bit_s: 200000}
disseminate:
  method: schedule
  files:
    - {path: note.txt, holder: 007, name: north.txt, at_s: 1}
heal: {method: direct, margin_m: 7, two_connected: false}
damage:
  - {at_s: 4, lost: [no]}
faults:
  - {at_s: 1, kind: no_ground_link, uavs: [1], for_s: 1}
safety:
  fence: [[-100, -100], [400, -100], [400, 200], [-100, 200]]
  no_fly: [[[300, 150], [350, 150], [350, 190]]]
  floor_m: 12
  ceiling_m: 100
relay:
  devices: devices.csv
  walls: [[110, 20, 110, 40]]
  rounds: 5
  planner: barycentre
  learner: dsgd
  split: half
  count: 1
  id: mule
  send_spare: false
  speed_m_s: 4
  altitude_m: 7
  bit_s: 5000000
px4:
  first_instance: 2
  reach_m: 300
  ending: return
  vehicles:
    1: {host: 127.0.0.1, port: 14600, system_id: 11, local_port: 24600}
  origin: {latitude_deg: 47.4, longitude_deg: 8.5, altitude_m: 488}
