# Whole missions: how the bundled landslide survey copes with a lossy radio, under two ways of taking turns.
format: 1
name: The landslide survey on a lossy radio

scenario: ../landslide/mission.yaml
methods: [schedule, turns]
vary:
  radio.loss: [0, 0.1, 0.2]
seeds: 5
