"""Inputs for the team planner."""

SKILLS = ("code", "review", "research", "vision")


def agent(name, cost=0.05, seconds=1.0, permissions=(), **skills):
    return {"id": name, "skills": skills, "cost": cost, "seconds": seconds, "permissions": list(permissions)}


def example():
    return {
        "agents": [
            agent("coder", 0.09, 1.15, ["public"], code=0.9, security=0.6),
            agent("auditor", 0.06, 0.8, ["public"], code=0.4, security=0.95),
            agent("outsider", 0.01, 0.1, code=1, security=1),
        ],
        "task": {
            "incumbent": "coder",
            "budget": 0.3,
            "deadline": 2.2,
            "permissions": ["public"],
            "steps": [
                {"id": "build", "skill": "code", "weight": 0.6, "minimum": 0.6, "after": []},
                {"id": "review", "skill": "security", "weight": 0.4, "minimum": 0.6, "after": ["build"]},
            ],
        },
        "checkpoint": {
            "spent": 0.03,
            "elapsed": 0.6,
            "failed": [],
            "done": {"build": {"by": "coder", "quality": 0.8, "portability": 0.5}},
            "running": {"review": {"by": "coder", "fraction": 0.3, "quality": 0.4, "portability": 0.6}},
        },
    }


def random_case(draw):
    """Small enough for brute force, with limits that often bind."""

    def some(chance, value):
        return value if draw.random() < chance else []

    names = [f"a{number}" for number in range(draw.randint(2, 5))]
    agents = [
        agent(name, draw.uniform(0.01, 0.1), draw.uniform(0.4, 1.6), some(0.6, ["key"]))
        | {"skills": {skill: draw.random() for skill in SKILLS}}
        for name in names
    ]
    steps = [
        {"id": f"s{number}", "skill": draw.choice(SKILLS), "weight": draw.uniform(0.1, 0.4)}
        | {"after": [f"s{n}" for n in range(number) if draw.random() < 0.3], "permissions": some(0.15, ["key"])}
        for number in range(draw.randint(1, 5))
    ]
    task = {
        "steps": steps,
        "incumbent": "a0",
        "budget": draw.choice([0.03, 0.05, 0.08, 1]),
        "deadline": draw.choice([0.4, 0.7, 1.2, 30]),
        "hard_deadline": draw.random() < 0.4,
        "max_team": draw.choice([None, None, 1, 2, 3]),
        "incumbent_in_team": draw.random() < 0.3,
    }

    def artifact():
        return {"by": draw.choice(names), "quality": draw.random(), "portability": draw.random()}

    done = {step["id"]: artifact() for step in some(0.4, steps[:-1][:1])}
    running = {
        step["id"]: artifact() | {"fraction": draw.random()}
        for step in steps
        if step["id"] not in done and set(step["after"]) <= set(done) and draw.random() < 0.4
    }
    spent = {"spent": draw.uniform(0, 0.02), "elapsed": draw.uniform(0, 0.45), "failed": some(0.15, ["a0"])}
    return agents, task, spent | {"done": done, "running": running}
