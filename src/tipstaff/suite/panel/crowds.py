"""Simulated crowds, whose reviewers differ in skill, leaning and workload."""

import numpy as np

Row = tuple[str, str, str]


def crowd(
    tasks: int, reviewers: int, each: int, labels: int, seed: int = 0, misleading: float = 0.2
) -> tuple[list[Row], dict[str, str]]:
    """Ratings and truths. `misleading` is how far a task pulls all its reviewers the same way."""
    random = np.random.default_rng(seed)
    truth = random.integers(labels, size=tasks)
    task = np.repeat(np.arange(tasks), each)
    steps = random.integers(1, reviewers // each + 1, (tasks, each)).cumsum(1)
    reviewer = ((random.random((tasks, 1)) ** 2 * reviewers).astype(int) + steps).ravel() % reviewers
    looks = np.eye(labels)[truth] + random.normal(0, misleading, (tasks, labels))
    skill, leaning = random.gamma(4, 0.5, (reviewers, 1)), random.normal(0, 0.4, (reviewers, labels))
    answer = (skill[reviewer] * looks[task] + leaning[reviewer] + random.gumbel(size=(len(task), labels))).argmax(1)
    rows = [
        (f"t{t}", f"w{w}", str(a)) for t, w, a in zip(task.tolist(), reviewer.tolist(), answer.tolist(), strict=True)
    ]
    return rows, {f"t{number}": str(label) for number, label in enumerate(truth.tolist())}
