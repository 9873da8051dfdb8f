# Every plug-in of this package but `polite`. First: meshflock train dissemination --network pooled --out runs/pooled
swarm:
  formation: {grid: [4, 1], spacing_m: 70, height_m: 40}
  speed_m_s: 10
radio:
  range_m: 120
  model: hazy
  model_parameters: {fading_db: 1}
disseminate:
  files:
    - {path: pyproject.toml, holder: 0}
    - {path: mission.yaml, holder: 3}
  method: pooled
  weights: runs/pooled/policy.onnx
heal:
  method: huddle
  margin_m: 25  # The planner knows only the range, so the margin allows for the haze.
damage:
  - {at_s: 1, lost: [1]}
relay:
  devices: {positions: {a: [120, 60, 0], b: [140, 60, 0]}}
  planner: shuttle
  rounds: 5
