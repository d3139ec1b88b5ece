"""The tables, as a list of migrations. A released migration never changes; the schema's version is their count."""

MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE orgs (org TEXT PRIMARY KEY, seq BIGINT NOT NULL, mac TEXT NOT NULL, seal TEXT NOT NULL) {keyed}",
        """CREATE TABLE records (
            org TEXT NOT NULL, seq BIGINT NOT NULL, time BIGINT NOT NULL, kind TEXT NOT NULL, run TEXT,
            body TEXT NOT NULL, mac TEXT NOT NULL, PRIMARY KEY (org, seq)) {keyed}""",
        # Queries order by `seq + 0` too, so that no planner can prefer the primary key and scan a whole chain.
        "CREATE INDEX records_by_run ON records (org, run, (seq + 0)) WHERE run IS NOT NULL",
        "CREATE INDEX records_by_kind ON records (org, kind, (seq + 0))",
        """CREATE TABLE spans (
            org TEXT NOT NULL, last BIGINT NOT NULL, earliest BIGINT NOT NULL, latest BIGINT NOT NULL,
            PRIMARY KEY (org, last)) {keyed}""",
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
        "CREATE INDEX runs_by_start ON runs (started)",
        "CREATE INDEX live_runs ON runs (org, owner) WHERE ended IS NULL",
        """CREATE TABLE budgets (
            org TEXT NOT NULL, scope TEXT NOT NULL, period TEXT NOT NULL, cap BIGINT NOT NULL,
            since BIGINT NOT NULL, spent BIGINT NOT NULL, PRIMARY KEY (org, scope, period)) {keyed}""",
        """CREATE TABLE holds (
            org TEXT NOT NULL, call BIGINT NOT NULL, owner TEXT NOT NULL, key TEXT, run TEXT, model TEXT NOT NULL,
            cost_class TEXT NOT NULL, amount BIGINT NOT NULL, PRIMARY KEY (org, call)) {keyed}""",
        """CREATE TABLE usage_by_run (
            org TEXT NOT NULL, run TEXT NOT NULL, key TEXT NOT NULL, day BIGINT NOT NULL, model TEXT NOT NULL,
            cost_class TEXT NOT NULL, calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL,
            output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL, estimated BIGINT NOT NULL, covered BIGINT NOT NULL,
            PRIMARY KEY (org, run, key, day, model, cost_class)) {keyed}""",
        "CREATE INDEX usage_since ON usage_by_run (day)",
        """CREATE TABLE recent_usage (
            org TEXT NOT NULL, run TEXT NOT NULL, key TEXT NOT NULL, day BIGINT NOT NULL, model TEXT NOT NULL,
            cost_class TEXT NOT NULL, calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL,
            output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL, estimated BIGINT NOT NULL, covered BIGINT NOT NULL,
            PRIMARY KEY (org, run, key, day, model, cost_class)) {keyed}""",
        "CREATE VIEW usage AS SELECT * FROM usage_by_run UNION ALL SELECT * FROM recent_usage",
        """CREATE TABLE usage_by_key (
            org TEXT NOT NULL, key TEXT NOT NULL, model TEXT NOT NULL, cost_class TEXT NOT NULL, calls BIGINT NOT NULL,
            input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL,
            estimated BIGINT NOT NULL, covered BIGINT NOT NULL, PRIMARY KEY (org, key, model, cost_class)) {keyed}""",
        """CREATE TABLE usage_by_day (
            org TEXT NOT NULL, day BIGINT NOT NULL, model TEXT NOT NULL, cost_class TEXT NOT NULL,
            calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL,
            estimated BIGINT NOT NULL, covered BIGINT NOT NULL, PRIMARY KEY (day, org, model, cost_class)) {keyed}""",
        """CREATE TABLE usage_by_key_and_day (
            org TEXT NOT NULL, key TEXT NOT NULL, day BIGINT NOT NULL, calls BIGINT NOT NULL,
            input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL,
            estimated BIGINT NOT NULL, covered BIGINT NOT NULL, PRIMARY KEY (day, org, key)) {keyed}""",
    ],
    [
        """CREATE TABLE questions (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, run TEXT NOT NULL, body TEXT NOT NULL, answer TEXT)""",
        """CREATE TABLE grants (
            id TEXT NOT NULL, org TEXT NOT NULL, workspace TEXT NOT NULL, reason TEXT NOT NULL,
            PRIMARY KEY (org, id))""",
        "CREATE TABLE watchers (owner TEXT PRIMARY KEY, org TEXT)",
    ],
    [
        "ALTER TABLE keys ADD COLUMN member TEXT",
        "ALTER TABLE keys ADD COLUMN grants TEXT NOT NULL DEFAULT 'call_models'",
        "ALTER TABLE keys ADD COLUMN expires BIGINT",
        "ALTER TABLE keys ADD COLUMN models TEXT",
        "ALTER TABLE keys ADD COLUMN rpm BIGINT",
        "CREATE INDEX keys_by_org ON keys (org, created, id)",
        "CREATE TABLE rates (id TEXT PRIMARY KEY, org TEXT NOT NULL, recent TEXT NOT NULL) {keyed}",
        "CREATE TABLE suspensions (org TEXT PRIMARY KEY, since BIGINT NOT NULL) {keyed}",
        """CREATE TABLE members (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, grants TEXT NOT NULL,
            created BIGINT NOT NULL, removed BIGINT)""",
        "CREATE INDEX members_by_org ON members (org, created, id)",
        """CREATE TABLE logins (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, kind TEXT NOT NULL, member TEXT, key TEXT,
            hash TEXT NOT NULL UNIQUE, expires BIGINT NOT NULL, closed BIGINT)""",
        """CREATE TABLE investigations (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, created BIGINT NOT NULL)""",
        """CREATE TABLE memberships (
            org TEXT NOT NULL, principal TEXT NOT NULL, subject TEXT NOT NULL,
            PRIMARY KEY (org, principal, subject)) {keyed}""",
        "CREATE INDEX memberships_by_subject ON memberships (subject)",
        """CREATE TABLE resources (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, kind TEXT NOT NULL, title TEXT, visibility TEXT NOT NULL,
            owner TEXT NOT NULL, investigation TEXT, outcome TEXT, created BIGINT NOT NULL, erased BIGINT)""",
        "CREATE INDEX resources_by_org ON resources (org, created, id)",
        "CREATE INDEX resources_by_visibility ON resources (visibility, created, id)",
        """CREATE TABLE evidence (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, resource TEXT NOT NULL, author TEXT NOT NULL,
            sensitivity TEXT NOT NULL, investigation TEXT, source TEXT, text TEXT, created BIGINT NOT NULL,
            erased BIGINT)""",
        "CREATE INDEX evidence_by_resource ON evidence (resource, created, id)",
        """CREATE TABLE resource_history (
            org TEXT NOT NULL, resource TEXT NOT NULL, seq BIGINT NOT NULL, time BIGINT NOT NULL,
            principal TEXT NOT NULL, event TEXT NOT NULL, was TEXT, became TEXT, reason TEXT,
            PRIMARY KEY (resource, seq))""",
    ],
    [
        """CREATE TABLE notes (
            org TEXT NOT NULL, id BIGINT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL, task TEXT NOT NULL,
            shelf TEXT NOT NULL, slot BIGINT NOT NULL, confidence DOUBLE PRECISION NOT NULL, pinned BIGINT NOT NULL,
            terms BIGINT NOT NULL, created BIGINT NOT NULL, PRIMARY KEY (org, shelf, slot)) {keyed}""",
        "CREATE UNIQUE INDEX notes_by_id ON notes (org, id)",
        # Not keyed: rows that are only appended never move, so overwriting one leaves no copy of it behind.
        "CREATE TABLE note_texts (org TEXT NOT NULL, id BIGINT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (org, id))",
        """CREATE TABLE note_terms (
            org TEXT NOT NULL, shelf TEXT NOT NULL, term BIGINT NOT NULL, block BIGINT NOT NULL, notes BIGINT NOT NULL,
            bits BYTEA NOT NULL, PRIMARY KEY (org, shelf, term, block)) {keyed}""",
    ],
    ["CREATE INDEX outcomes_by_seq ON records (org, seq, kind) WHERE kind = 'outcome.recorded'"],
    [
        """CREATE TABLE jobs (
            id TEXT PRIMARY KEY, org TEXT NOT NULL, created BIGINT NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL,
            owner TEXT, result TEXT, spec TEXT NOT NULL)""",
        """CREATE TABLE job_entries (
            job TEXT NOT NULL, id TEXT NOT NULL, created BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (job, id))""",
    ],
    [
        """CREATE TABLE case_parts (
            resource TEXT NOT NULL, place BIGINT NOT NULL, org TEXT NOT NULL, kind TEXT NOT NULL,
            evidence TEXT NOT NULL, PRIMARY KEY (resource, place)) {keyed}""",
        "CREATE INDEX case_parts_by_org ON case_parts (org)",
    ],
    ["ALTER TABLE runs ADD COLUMN last_report TEXT NOT NULL DEFAULT '[0,[]]'"],
]
