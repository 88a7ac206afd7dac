extends: velocity
env: {_target_: benchmark/walker2d}
iterations: 732
