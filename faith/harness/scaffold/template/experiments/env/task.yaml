# The task, and the protocol that every method follows on it. `faith show task/faith` lists it all.
extends: gymnasium
env: {_target_: problem.task}
assets: []  # files that your code reads, such as a robot's model; a change makes results stale
