"""The schema, as numbered steps. Add a step at the end; never edit a released one."""

MIGRATIONS = [
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,  -- the same in every store that holds this run
        created_at TEXT NOT NULL,
        setup TEXT NOT NULL,
        player TEXT NOT NULL,
        seed INTEGER NOT NULL,
        fingerprint TEXT NOT NULL,
        system_prompt TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'stopped',
        message TEXT NOT NULL DEFAULT '',
        command TEXT NOT NULL DEFAULT 'play',
        -- Running totals, kept by the triggers below, so that a list of runs reads no calls.
        rounds INTEGER NOT NULL DEFAULT 0,
        reward REAL NOT NULL DEFAULT 0,
        regret REAL NOT NULL DEFAULT 0,
        invalid INTEGER NOT NULL DEFAULT 0,
        calls INTEGER NOT NULL DEFAULT 0,
        latency_s REAL NOT NULL DEFAULT 0,
        tokens INTEGER DEFAULT 0,  -- NULL once any answered call's is unknown
        cost_usd REAL DEFAULT 0  -- likewise
    );
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs,
        number INTEGER NOT NULL,
        round INTEGER NOT NULL,
        at TEXT NOT NULL,
        prompt TEXT NOT NULL,
        outcome TEXT NOT NULL,
        latency_s REAL NOT NULL,
        answer TEXT NOT NULL,
        ending TEXT NOT NULL,
        stop_reason TEXT NOT NULL,
        arm INTEGER,
        reason TEXT NOT NULL,
        error TEXT NOT NULL,
        answered_by TEXT NOT NULL,
        input_tokens INTEGER,
        output_tokens INTEGER,
        cache_read_tokens INTEGER,
        cache_write_tokens INTEGER,
        cost_usd REAL
    );
    CREATE UNIQUE INDEX calls_by_run ON calls (run, number);
    CREATE INDEX calls_by_outcome ON calls (outcome, run);
    CREATE TABLE moves (
        run INTEGER NOT NULL REFERENCES runs,
        round INTEGER NOT NULL,
        arm INTEGER NOT NULL,
        reward REAL NOT NULL,
        regret REAL NOT NULL,
        fallback TEXT,  -- why the fallback played, where it did
        PRIMARY KEY (run, round)
    ) WITHOUT ROWID;
    CREATE TABLE reviews (
        id INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs,
        at TEXT NOT NULL,
        rounds INTEGER NOT NULL,  -- a decision lapses if the run is resumed past this
        decision TEXT NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX reviews_by_run ON reviews (run);
    CREATE TABLE answerers (
        run INTEGER NOT NULL REFERENCES runs,
        model TEXT NOT NULL,
        PRIMARY KEY (run, model)
    ) WITHOUT ROWID;

    CREATE TRIGGER total_moves AFTER INSERT ON moves BEGIN
        UPDATE runs SET rounds = rounds + 1, reward = reward + new.reward,
            regret = regret + new.regret, invalid = invalid + (new.fallback IS NOT NULL)
        WHERE id = new.run;
        UPDATE runs SET status = 'complete', message = ''
        WHERE id = new.run AND rounds = json_extract(setup, '$.horizon');
    END;
    CREATE TRIGGER total_failures AFTER INSERT ON calls WHEN new.outcome = 'failed' BEGIN
        UPDATE runs SET tokens = tokens + ifnull(new.input_tokens + new.output_tokens, 0),
            cost_usd = cost_usd + ifnull(new.cost_usd, 0)
        WHERE id = new.run;
    END;
    CREATE TRIGGER total_calls AFTER INSERT ON calls WHEN new.outcome != 'failed' BEGIN
        UPDATE runs SET calls = calls + 1, latency_s = latency_s + new.latency_s,
            tokens = tokens + new.input_tokens + new.output_tokens,
            cost_usd = cost_usd + new.cost_usd
        WHERE id = new.run;
        INSERT OR IGNORE INTO answerers VALUES (new.run, new.answered_by);
    END;

    CREATE TRIGGER keep_calls BEFORE DELETE ON calls
        BEGIN SELECT raise(ABORT, 'calls are only appended'); END;
    CREATE TRIGGER fix_calls BEFORE UPDATE ON calls
        BEGIN SELECT raise(ABORT, 'calls are only appended'); END;
    CREATE TRIGGER keep_reviews BEFORE DELETE ON reviews
        BEGIN SELECT raise(ABORT, 'reviews are only appended'); END;
    CREATE TRIGGER fix_reviews BEFORE UPDATE ON reviews
        BEGIN SELECT raise(ABORT, 'reviews are only appended'); END;
    """,
    """
    ALTER TABLE calls ADD COLUMN conversation INTEGER;
    ALTER TABLE calls ADD COLUMN native TEXT NOT NULL DEFAULT '';
    ALTER TABLE calls ADD COLUMN tool_uses TEXT NOT NULL DEFAULT '[]';
    CREATE TABLE files (  -- a run's sandbox files as they are now, with no history
        run INTEGER NOT NULL REFERENCES runs,
        path TEXT NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (run, path)
    );
    CREATE TABLE budgets (
        id INTEGER PRIMARY KEY,
        cap_usd REAL,
        max_calls INTEGER,
        held_usd REAL NOT NULL DEFAULT 0,
        calls INTEGER NOT NULL DEFAULT 0
    );
    ALTER TABLE runs ADD COLUMN budget INTEGER REFERENCES budgets;
    """,
    """
    CREATE TABLE studies (
        id TEXT PRIMARY KEY,  -- the hash of `frozen`
        frozen TEXT NOT NULL,
        created_at TEXT NOT NULL,
        budget INTEGER NOT NULL REFERENCES budgets,
        recording INTEGER NOT NULL,
        pausing INTEGER NOT NULL DEFAULT false,
        message TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE caps (
        study TEXT NOT NULL REFERENCES studies,
        at TEXT NOT NULL,
        budget_usd REAL,
        max_calls INTEGER
    );
    ALTER TABLE runs ADD COLUMN study TEXT REFERENCES studies;
    ALTER TABLE runs ADD COLUMN recording INTEGER NOT NULL DEFAULT false;
    CREATE UNIQUE INDEX one_run_a_seed ON runs (study, player, setup, seed) WHERE study NOTNULL;
    """,
    """
    -- A default says how the rows that are already here were made. They are not written again.
    ALTER TABLE calls ADD COLUMN judge INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE calls ADD COLUMN sent TEXT NOT NULL DEFAULT '';
    ALTER TABLE calls ADD COLUMN reasoning TEXT NOT NULL DEFAULT '';
    ALTER TABLE calls ADD COLUMN dialect TEXT NOT NULL DEFAULT '';
    ALTER TABLE studies ADD COLUMN rule INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE studies ADD COLUMN written_caps TEXT NOT NULL DEFAULT '';
    ALTER TABLE studies ADD COLUMN source TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN key_variable TEXT NOT NULL DEFAULT '';  -- its name, not the key
    ALTER TABLE runs ADD COLUMN kills INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN waiting TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN dialects TEXT NOT NULL DEFAULT '[]';  -- of its scored calls
    CREATE TABLE servers (  -- what has been learnt of a server and model
        server TEXT PRIMARY KEY,
        learnt NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE checks (  -- connection tests, whose calls are paid for but belong to no run
        at TEXT NOT NULL,
        player TEXT NOT NULL,
        calls TEXT NOT NULL
    );

    DROP TRIGGER total_failures;
    CREATE TRIGGER total_failures AFTER INSERT ON calls
    WHEN new.outcome IN ('failed', 'trial') BEGIN
        UPDATE runs SET tokens = tokens + ifnull(new.input_tokens + new.output_tokens, 0),
            cost_usd = cost_usd + ifnull(new.cost_usd, 0), waiting = ''
        WHERE id = new.run;
    END;
    DROP TRIGGER total_calls;
    CREATE TRIGGER total_calls AFTER INSERT ON calls
    WHEN new.outcome NOT IN ('failed', 'trial') BEGIN
        UPDATE runs SET calls = calls + 1, latency_s = latency_s + new.latency_s,
            tokens = tokens + new.input_tokens + new.output_tokens,
            cost_usd = cost_usd + new.cost_usd, waiting = ''
        WHERE id = new.run;
        UPDATE runs SET dialects = json_insert(dialects, '$[#]', new.dialect)
        WHERE id = new.run AND json_extract(dialects, '$[#-1]') IS NOT new.dialect;
        INSERT OR IGNORE INTO answerers VALUES (new.run, new.answered_by);
    END;
    """,
    """
    ALTER TABLE calls ADD COLUMN probabilities TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN bad_arms INTEGER NOT NULL DEFAULT 0;
    CREATE TRIGGER total_bad_arms AFTER INSERT ON calls WHEN new.outcome = 'bad_arm' BEGIN
        UPDATE runs SET bad_arms = bad_arms + 1 WHERE id = new.run;
    END;
    CREATE TABLE nicknames (player TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
    """,
    """
    ALTER TABLE studies ADD COLUMN adopts INTEGER NOT NULL DEFAULT false;
    ALTER TABLE studies ADD COLUMN stops TEXT NOT NULL DEFAULT '[]';
    CREATE TABLE adoptions (
        study TEXT NOT NULL REFERENCES studies,
        run INTEGER NOT NULL REFERENCES runs,
        origin TEXT,  -- a study, which a store that imported the run may not hold
        second_look INTEGER NOT NULL,
        PRIMARY KEY (study, run)
    ) WITHOUT ROWID;
    """,
    """
    ALTER TABLE calls ADD COLUMN host TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN source TEXT NOT NULL DEFAULT '';  -- of an imported run
    UPDATE runs SET source = 'imported' WHERE recording;
    ALTER TABLE studies ADD COLUMN reuse TEXT NOT NULL DEFAULT 'nothing';
    UPDATE studies SET reuse = 'everything' WHERE adopts;
    ALTER TABLE studies ADD COLUMN early_stops TEXT NOT NULL DEFAULT '["invalid"]';
    ALTER TABLE studies ADD COLUMN seen_groups TEXT NOT NULL DEFAULT '[]';
    """,
]
