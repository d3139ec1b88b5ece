"""The tables, as a list of migrations. A released migration never changes; the schema's version is their count."""

MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE orgs (org TEXT PRIMARY KEY, seq BIGINT NOT NULL, mac TEXT NOT NULL, seal TEXT NOT NULL) {keyed}",
        """CREATE TABLE records (
            org TEXT NOT NULL, seq BIGINT NOT NULL, time BIGINT NOT NULL, kind TEXT NOT NULL, run TEXT,
            body TEXT NOT NULL, mac TEXT NOT NULL, PRIMARY KEY (org, seq)) {keyed}""",
        "CREATE INDEX records_by_run ON records (org, run, seq) WHERE run IS NOT NULL",
        """CREATE TABLE details (
            org TEXT NOT NULL, seq BIGINT NOT NULL, time BIGINT NOT NULL, text TEXT NOT NULL,
            PRIMARY KEY (org, seq)) {keyed}""",
        "CREATE INDEX details_by_time ON details (org, time)",
        """CREATE TABLE keys (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,
            created BIGINT NOT NULL, revoked BIGINT)""",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, key TEXT, hash TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
            host TEXT NOT NULL, started BIGINT NOT NULL, ended BIGINT)""",
        "CREATE INDEX live_runs ON runs (org, owner) WHERE ended IS NULL",
        """CREATE TABLE budgets (
            org TEXT NOT NULL, scope TEXT NOT NULL, period TEXT NOT NULL, cap BIGINT NOT NULL,
            since BIGINT NOT NULL, spent BIGINT NOT NULL, PRIMARY KEY (org, scope, period)) {keyed}""",
        """CREATE TABLE holds (
            org TEXT NOT NULL, call BIGINT NOT NULL, owner TEXT NOT NULL, key TEXT, run TEXT, model TEXT NOT NULL,
            cost_class TEXT NOT NULL, amount BIGINT NOT NULL, PRIMARY KEY (org, call)) {keyed}""",
        """CREATE TABLE usage (
            org TEXT NOT NULL, run TEXT NOT NULL, key TEXT NOT NULL, day BIGINT NOT NULL, model TEXT NOT NULL,
            cost_class TEXT NOT NULL, calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL,
            output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL, estimated BIGINT NOT NULL, covered BIGINT NOT NULL,
            PRIMARY KEY (org, run, key, day, model, cost_class)) {keyed}""",
    ],
    [
        """CREATE TABLE questions (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, run TEXT NOT NULL, body TEXT NOT NULL, answer TEXT)""",
        """CREATE TABLE grants (
            id TEXT NOT NULL, org TEXT NOT NULL, workspace TEXT NOT NULL, reason TEXT NOT NULL,
            PRIMARY KEY (org, id))""",
        "CREATE TABLE watchers (owner TEXT PRIMARY KEY, org TEXT)",
    ],
]
