extends: velocity
env: {_target_: benchmark/half-cheetah}
