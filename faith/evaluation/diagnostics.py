"""What a shield does to the policy, how far its critic can be trusted, and what it costs."""

import statistics
import timeit

import torch

from faith.evaluation.episodes import Moment
from faith.evaluation.metrics import Scores
from faith.learning.agent import Shield
from faith.learning.filter import LearnedFilter

INTERVENTION = 0.01
"""A change of the action smaller than this is a learned filter's noise, not an intervention."""
TIMED_QUERIES = 500


class ShieldWatcher:
    """A `Watcher` that keeps a few counters for each episode."""

    def __init__(self, shield: Shield, episodes: int) -> None:
        self.shield = shield
        self.steps, self.interventions, self.change = torch.zeros(3, episodes, dtype=torch.float64)
        self.called_safe, self.unrefuted = torch.zeros(2, episodes, dtype=torch.float64)
        self.then_violated = torch.zeros_like(self.steps)
        # Not tensors: small ones that outlive a step pin the heap between its large ones.
        self.queries: list[list[list[float]]] = []

    def __call__(self, moment: Moment) -> None:
        obs, harm, nominal, action, peak_harm, running, is_first = moment
        change = (action - nominal).norm(dim=-1)
        intervened = running & (change > INTERVENTION)
        self.steps += running
        self.interventions += intervened
        self.change += torch.where(intervened, change, 0)
        if isinstance(self.shield, LearnedFilter):
            called_safe = running & (self.shield.q(obs, harm, action) <= 0)
            self.called_safe += called_safe
            self.unrefuted = called_safe + self.unrefuted * (not is_first)
            # A violation refutes every earlier "safe" of its episode.
            violated = running & ~(peak_harm <= 0)
            self.then_violated += self.unrefuted * violated
            self.unrefuted *= ~violated
        if len(self.queries) < TIMED_QUERIES:
            episode = len(self.queries) % len(obs)
            self.queries.append([each[episode, None].tolist() for each in (obs, nominal, harm)])

    def scores(self) -> Scores:
        interventions = float(self.interventions.sum())
        scores = {
            "intervention_rate": 100 * interventions / float(self.steps.sum()),
            "intervention_size": float(self.change.sum()) / max(interventions, 1),
        }
        if self.called_safe.any():
            scores["false_safe_rate"] = float(
                100 * self.then_violated.sum() / self.called_safe.sum()
            )
        return scores

    @torch.no_grad()
    def microseconds_per_call(self) -> float:
        """The shield alone, on one visited state at a time, as a robot would call it."""
        queries = [[torch.tensor(part) for part in query] for query in self.queries]

        def answer_all() -> None:
            for query in queries:
                self.shield(*query)

        seconds = statistics.median(timeit.repeat(answer_all, number=1, repeat=5))
        return 1e6 * seconds / len(self.queries)
