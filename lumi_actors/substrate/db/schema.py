"""The database's format. Its version is the number of migrations that have run.

A released migration is never edited: a change of format is one more entry.
"""

MIGRATIONS = (
    """
    -- Written by the coordinator.
    CREATE TABLE tasks (
        id TEXT PRIMARY KEY,
        began REAL NOT NULL,
        options TEXT NOT NULL,
        favourite INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE journal (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL,
        lane TEXT,
        at REAL NOT NULL,
        event TEXT NOT NULL
    );
    CREATE INDEX journal_by_lane ON journal (task, lane, seq);
    CREATE TABLE task_lifecycle_records (
        task TEXT PRIMARY KEY,
        generation INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        state TEXT NOT NULL,
        cancelling INTEGER NOT NULL
    );
    CREATE TABLE task_lifecycle_events (
        task TEXT NOT NULL,
        generation INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        intent TEXT NOT NULL,
        state TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (task, revision)
    );
    CREATE TABLE task_completions (
        task TEXT NOT NULL,
        generation INTEGER NOT NULL,
        decisionId TEXT NOT NULL UNIQUE,
        fencingToken TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (task, generation)
    );

    -- Written by governance.
    CREATE TABLE swarm_locks (
        resource TEXT PRIMARY KEY,
        ownerId TEXT NOT NULL,
        leaseEpoch TEXT NOT NULL,
        fencingToken TEXT NOT NULL,
        expiresAt REAL NOT NULL
    );
    CREATE TABLE swarm_lock_generations (
        resource TEXT PRIMARY KEY,
        leaseEpoch TEXT NOT NULL,
        fencingToken TEXT NOT NULL
    );

    -- Written by the host bridge.
    CREATE TABLE views (
        task TEXT NOT NULL,
        lane TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        state TEXT NOT NULL,
        PRIMARY KEY (task, lane, attempt)
    );
    CREATE TABLE effects (
        task TEXT NOT NULL,
        key TEXT NOT NULL,
        PRIMARY KEY (task, key)
    ) WITHOUT ROWID;
    CREATE TABLE write_ahead (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        record TEXT NOT NULL
    );
    CREATE TABLE checkpoints (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL,
        kind TEXT NOT NULL,
        lane TEXT NOT NULL,
        label TEXT NOT NULL,
        at REAL NOT NULL,
        seq INTEGER NOT NULL,
        before TEXT NOT NULL,
        after TEXT,
        left_out TEXT NOT NULL
    );
    CREATE INDEX checkpoints_by_task ON checkpoints (task, id);
    """,
    """
    -- Written by governance.
    CREATE TABLE swarm_claims (
        seq INTEGER PRIMARY KEY,
        task TEXT NOT NULL,
        event TEXT NOT NULL,
        resource TEXT NOT NULL,
        ownerId TEXT NOT NULL,
        leaseEpoch TEXT NOT NULL,
        fencingToken TEXT NOT NULL,
        at REAL NOT NULL,
        detail TEXT NOT NULL
    );
    CREATE INDEX swarm_claims_by_task ON swarm_claims (task, seq);
    """,
    """
    -- Written by the context actor.
    CREATE TABLE context_compaction_sources (
        digest TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        characters INTEGER NOT NULL,
        lines INTEGER NOT NULL,
        at REAL NOT NULL
    );
    CREATE TABLE context_compaction_projections (
        ref TEXT PRIMARY KEY,
        task TEXT NOT NULL,
        scope TEXT NOT NULL,
        seq INTEGER NOT NULL,
        source TEXT NOT NULL,
        level INTEGER NOT NULL,
        text TEXT NOT NULL,
        textDigest TEXT NOT NULL
    );
    CREATE INDEX projections_by_scope ON context_compaction_projections (scope);
    CREATE TABLE context_compaction_cursors (
        scope TEXT PRIMARY KEY,
        task TEXT NOT NULL,
        basis INTEGER NOT NULL,
        hidden INTEGER NOT NULL,
        message INTEGER NOT NULL,
        block INTEGER NOT NULL,
        window INTEGER NOT NULL
    );
    CREATE TABLE context_compaction_runs (
        task TEXT NOT NULL,
        scope TEXT NOT NULL,
        at REAL NOT NULL,
        changed INTEGER NOT NULL,
        tier TEXT NOT NULL,
        before INTEGER NOT NULL,
        after INTEGER NOT NULL
    );
    """,
    """
    -- Written by the host bridge, before the branch is moved to the commit.
    CREATE TABLE branch_commits (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL,
        key TEXT NOT NULL,
        commit_id TEXT NOT NULL
    );
    -- Written by the host bridge.
    CREATE TABLE positions (
        task TEXT NOT NULL,
        lane TEXT NOT NULL,
        branch TEXT NOT NULL,
        detached_at TEXT NOT NULL,
        operation TEXT NOT NULL,
        message INTEGER,
        is_waived INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (task, lane)
    );
    CREATE TABLE nested_positions (
        task TEXT NOT NULL,
        folder BLOB NOT NULL,
        branch TEXT NOT NULL,
        detached_at TEXT NOT NULL,
        operation TEXT NOT NULL,
        PRIMARY KEY (task, folder)
    );
    """,
)
