extends: velocity
env: {_target_: benchmark/ant}
iterations: 732
