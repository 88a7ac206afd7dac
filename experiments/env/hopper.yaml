extends: velocity
iterations: 500
env: {_target_: benchmark/hopper}
