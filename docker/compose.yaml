name: meshflock

x-simulation: &simulation
  build: {context: .., dockerfile: docker/simulation.Dockerfile}
  init: true
  stop_grace_period: 10m

services:
  papers:
    <<: *simulation
    network_mode: none

  # The landslide survey, with one UAV's nodes in a container of their own.
  station:
    <<: *simulation
    profiles: [fleet]
    networks: [fleet]
    command: [ros2, launch, meshflock_bringup, station.launch.py, "remote:=1", "network:=true"]
  uav:
    build: {context: .., dockerfile: docker/companion.Dockerfile}
    init: true
    profiles: [fleet]
    networks: [fleet]
    command: ["id:=1", "network:=true"]

networks:
  fleet: {internal: true}  # DDS has no authentication, so it gets no route out.
