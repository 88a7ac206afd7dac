# A control: the walker, told to stand where it is.
shield: {_target_: stop}
learn: false
