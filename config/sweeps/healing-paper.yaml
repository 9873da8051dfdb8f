# The self-healing paper's study: 3,000 split swarms of 200 UAVs and 5,000 of 400, each healed by five methods.
# The paper does not give its boxes or its mix of damage, so those are ours.
format: 1
name: The self-healing paper's 8,000 swarms

heal: {range_m: 120}
methods: [direct, morphica, sidr, cen, hero]

groups:
  200 UAVs: {set: {uavs: 200}, seeds: 300}
  400 UAVs: {set: {uavs: 400}, seeds: 500}

vary:
  lost_percent: [10, 25, 50, 75, 90]
  damage: [scattered, crater]

metrics: [steps, lower_bound, dispersion_kept, planning_s]
