import itertools
import random
from typing import get_args

from tipstaff.ledger.store import Store
from tipstaff.spend.totals import Dimension, Total, add_usage, fold_usage, totals

DIMENSIONS = get_args(Dimension)


def test_every_total_is_the_sum_of_its_calls_whichever_table_answers(home, either_store):
    dice = random.Random(0)
    values = ["ab", ["", "r1", "r2"], ["", "k"], [1, 2, 3], "mn", ["paid", "free"]]
    rows = [(*map(dice.choice, values), *(dice.randrange(2**50) for _ in Total._fields)) for _ in range(300)]
    with Store.open(home) as store:
        with store.database.writing() as sql:
            for start, folded in [(0, "ab"), (100, "a"), (200, "")]:
                add_usage(sql, rows[start : start + 100])
                for org in folded:
                    fold_usage(sql, org)
        assert store.read("SELECT SUM(calls) FROM usage") == [(sum(row[6] for row in rows),)]
        for by, org, run, since in itertools.product(DIMENSIONS, [None, "a"], [None, "r1"], [0, 2]):
            groups = {}
            for row in rows:
                if org in (None, row[0]) and run in (None, row[1]) and row[3] >= since:
                    groups.setdefault(row[DIMENSIONS.index(by)], []).append(row[6:])
            expected = {name: Total(*map(sum, zip(*group, strict=True))) for name, group in groups.items()}
            assert totals(store, by, org=org, run=run, since_day=since) == expected
