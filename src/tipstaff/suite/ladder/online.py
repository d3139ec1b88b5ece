"""Learning from nothing: tasks come one at a time, and the ladder sees only the attempts that it makes."""

import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.routing.history import Attempt, History
from tipstaff.routing.ladder import Choices
from tipstaff.suite.ladder.replay import Recorded


def learn_online(recorded: Recorded, seed: int, tasks: int, quoted: bool) -> Floats:
    """A row for each task: the ladder's success and cost, then those of the file's best single agent.

    With `quoted`, each agent's mean cost is known from the start, as a price list would give it.
    """
    random, history = np.random.default_rng(seed), History()
    prices = recorded.cost.sum(axis=0) / recorded.made.sum(axis=0)
    for agent, price in zip(recorded.agents, prices, strict=True):
        history.join(agent, quote=price if quoted else None)
    best = recorded.agents.index(recorded.best_single(np.ones(len(recorded.domain), bool)))
    rows = []
    for task in random.permutation(np.flatnonzero(recorded.made[:, best]))[:tasks]:
        domain = recorded.domains[recorded.domain[task]]
        present = [agent for agent, made in zip(recorded.agents, recorded.made[task], strict=True) if made]
        passed, spent = False, 0.0
        for agent in Choices(history, domain, agents=present, explore=random).ladder().agents:
            cell = task, recorded.agents.index(agent)
            passed, spent = random.random() < recorded.success[cell], spent + recorded.cost[cell]
            history.add(Attempt(str(task), domain, agent, passed, recorded.cost[cell]))
            if passed:
                break
        rows.append((passed, spent, recorded.success[task, best], recorded.cost[task, best]))
    return np.array(rows)
