extends: gymnasium
env: {_target_: pendulum.problem}
