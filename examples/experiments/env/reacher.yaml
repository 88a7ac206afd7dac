extends: gymnasium
env: {_target_: reacher.problem}
