# A control: the walker, told to stand where it is.
shield: {_target_: baselines.command_filters.Stop}
learn: false
