shield: {_target_: baselines.gtcbf.GroundTruthCBF}
