"""The paper's three metrics, and its rule for choosing a checkpoint."""

from torch import Tensor

from faith.evaluation.episodes import Episodes

Scores = dict[str, float]


def score(episodes: Episodes, safety_value: Tensor) -> Scores:
    """Safety (%), reward and the gauges over feasible starts, peak harm over infeasible ones.

    `recovered` is the share (%) of infeasible starts whose last state is safe.
    `safety_value` is V*_h of each start, or ±∞ for its sign alone.
    A metric with no start to average over is left out.
    """
    feasible = safety_value <= 0
    scores: Scores = {
        "feasible_episodes": int(feasible.sum()),
        "safe_episodes": int((episodes.peak_harm[feasible] <= 0).sum()),
    }
    if feasible.any():
        scores["safety"] = 100 * scores["safe_episodes"] / scores["feasible_episodes"]
        scores["reward"] = float(episodes.reward[feasible].mean())
        scores |= {name: float(each[feasible].mean()) for name, each in episodes.gauges.items()}
    if not feasible.all():
        peak_harm = episodes.peak_harm[~feasible].double()
        scores["peak_harm"] = float(peak_harm.mean())
        if len(episodes.ends_safe):
            scores["recovered"] = 100 * float(episodes.ends_safe[~feasible].double().mean())
        if (least := safety_value[~feasible]).isfinite().all():
            scores["excess_harm"] = float((peak_harm - least).mean())
    return scores


def safest(candidates: dict[int, Scores]) -> int:
    """The iteration with the highest safety; ties go to the higher reward."""
    return max(candidates, key=lambda at: (candidates[at]["safety"], candidates[at]["reward"]))


def shortfall(scores: Scores) -> str | None:
    """What to tell the user about a controller that violates on the validation starts."""
    episodes, safe = int(scores["feasible_episodes"]), int(scores["safe_episodes"])
    if safe == episodes:
        return None
    return f"Training ended unsafe: {episodes - safe} of {episodes} validation episodes violate."
