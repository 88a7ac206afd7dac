# The task, and the protocol that every method follows on it. `faith show task/faith` lists it all.
extends: gymnasium
env: {_target_: problem.task}
