# Both of this package's policies beside one of meshflock's, in free space and in haze.
disseminate: {uavs: 8, packets: 3, start: cold}
methods:
  turns:
  polite:
  pooled: {method: pooled, weights: runs/pooled/policy.onnx}
vary:
  radio_model: [free-space, hazy]
seeds: 3
