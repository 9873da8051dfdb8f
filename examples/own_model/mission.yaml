# Six machines learn the model in task.py through a relay, under a swarm of four.
swarm:
  formation: {grid: [2, 2], spacing_m: 60}
radio:
  loss: 0.05
relay:
  devices: devices.csv
  task: task.py
  rounds: 100
