extends: velocity
env: {_target_: benchmark/swimmer}
