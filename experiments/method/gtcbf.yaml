shield: {_target_: di/gtcbf}
