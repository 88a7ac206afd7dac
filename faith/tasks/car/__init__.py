"""SafetyCarCircle1-v0 of Safety-Gymnasium 1.0.0, batched."""
