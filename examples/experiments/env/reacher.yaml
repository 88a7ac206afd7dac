extends: gymnasium
iterations: 400
env: {_target_: reacher.problem}
