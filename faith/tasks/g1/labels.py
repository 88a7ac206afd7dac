"""The titles of the humanoid's metrics, and the digits that tables print."""

GAUGES = {
    "tracking_error": ("Tracking error, m/s", 3),
    "falls": ("Falls %", 2),
    "head_impact": ("Head impact, N", 1),
    "hand_impact": ("Hand impact, N", 1),
}
UNDER_PUSHES = {
    "light_push_falls": ("Falls %, light push", 2),
    "light_push_tracking_error": ("Tracking error, light push", 3),
    "critic_bias": ("Critic's bias, m", 3),
    "critic_error": ("Critic's error, m", 3),
}
ROOMS = {
    "progress": ("Progress, m", 2),
    "arrived": ("Arrived %", 1),
    "entered": ("Pelvis inside %", 2),
    "crossed": ("Crossed %", 2),
}
ISAACLAB = {
    "isaaclab_feasible_episodes": ("Episodes", 0),
    "isaaclab_safety": ("Isaac Lab safety %", 2),
    "isaaclab_same_starts_safety": ("MuJoCo, same starts", 2),
    "isaaclab_reward": ("Isaac Lab reward", 1),
    "isaaclab_same_starts_reward": ("MuJoCo, same starts", 1),
    "isaaclab_falls": ("Isaac Lab falls %", 2),
}
DEPLOYMENT = {
    "deployment_feasible_episodes": ("Episodes", 0),
    "deployment_safety": ("Safety %", 2),
    "deployment_safety_lower_bound": ("At least", 2),
    "deployment_same_starts_safety": ("Table, same starts", 2),
    "deployment_falls": ("Falls %", 2),
    "deployment_tracking_error": ("Tracking error, m/s", 3),
    "deployment_faulty_episodes": ("With a fault", 0),
}
LATENCY = {
    "deployment_latency_median": ("A control step, ms", 2),
    "deployment_latency_p99": ("Its 99th percentile", 2),
}
