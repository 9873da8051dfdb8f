# Six vehicles on a field of 110 m by 50 m. With `meshflock deploy --drill` each hears only its neighbours in the line,
# so destroying a middle one splits the swarm. Change the origin, the fence, the interface and the autopilots' addresses.
name: Field drill

origin: {latitude_deg: 47.397742, longitude_deg: 8.545594, altitude_m: 489.4}  # the middle of the field, on the ground

swarm:
  formation:
    positions:
      1: [-40, 0, 8]
      2: [-24, 3, 8]
      3: [-8, 0, 8]
      4: [8, 3, 8]
      5: [24, 0, 8]
      6: [40, 3, 8]
  speed_m_s: 3
  separation_m: 5

radio:
  range_m: 25

damage:  # in a simulation or a rehearsal; on the field, the operator gives the order `destroy 3`
  - {at_s: 1, lost: [3]}

safety:
  fence: [[-55, -25], [55, -25], [55, 25], [-55, 25]]
  floor_m: 5
  ceiling_m: 40

link:
  interface: wlan0

px4:
  vehicles:
    1: {device: /dev/ttyAMA0, baud: 921600, system_id: 1}
    2: {device: /dev/ttyAMA0, baud: 921600, system_id: 2}
    3: {device: /dev/ttyAMA0, baud: 921600, system_id: 3}
    4: {device: /dev/ttyAMA0, baud: 921600, system_id: 4}
    5: {device: /dev/ttyAMA0, baud: 921600, system_id: 5}
    6: {device: /dev/ttyAMA0, baud: 921600, system_id: 6}
