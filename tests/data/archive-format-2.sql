BEGIN TRANSACTION;
CREATE TABLE baselines (rubric TEXT PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, marks TEXT NOT NULL);
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT,  -- Null for a reply that is never replayed.
    sample INTEGER NOT NULL,
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    model_returned TEXT NOT NULL,
    adaptations TEXT NOT NULL,
    token_limit INTEGER NOT NULL,
    status INTEGER NOT NULL,  -- 0 when no response came.
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost REAL,
    seconds REAL NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    reply TEXT NOT NULL,
    request TEXT NOT NULL
  );
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rubric TEXT NOT NULL,
    text INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    human TEXT NOT NULL,
    note TEXT NOT NULL,
    machine TEXT NOT NULL,
    graded_by TEXT NOT NULL,
    example TEXT NOT NULL
  );
INSERT INTO "decisions" VALUES(1,' cece7865928631b7',3796926753652368053,0,'2027-01-04 13:29:34.205','{"helpful":5.0,"polite":5.0}','Too kind.','{"helpful":5.0,"polite":5.0}','llm','{"id":"","question":"Question 9?","response":"Worth 5 in row 9.","turn_starts":[]}');
INSERT INTO "decisions" VALUES(2,' cece7865928631b7',6329801228466551526,0,'2027-01-04 13:29:34.205','{"helpful":3.0,"polite":3.0}','Too kind.','{"helpful":4.0,"polite":4.0}','llm','{"id":"","question":"Question 7?","response":"Worth 3 in row 7.","turn_starts":[]}');
INSERT INTO "decisions" VALUES(3,' cece7865928631b7',-4071920500872505842,0,'2027-01-04 13:29:34.205','{"helpful":2.0,"polite":2.0}','Too kind.','{"helpful":3.0,"polite":3.0}','llm','{"id":"","question":"Question 6?","response":"Worth 2 in row 6.","turn_starts":[]}');
INSERT INTO "decisions" VALUES(4,' cece7865928631b7',-1502954975526166892,0,'2027-01-04 13:29:34.205','{"helpful":3.0,"polite":3.0}','Too kind.','{"helpful":4.0,"polite":4.0}','llm','{"id":"","question":"Question 2?","response":"Worth 3 in row 2.","turn_starts":[]}');
CREATE TABLE depths (
    rubric TEXT NOT NULL,
    population INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    PRIMARY KEY (rubric, population, seed)
  );
INSERT INTO "depths" VALUES(' cece7865928631b7',5801391111828476551,0,2);
CREATE TABLE example_sets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rubric TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    examples TEXT NOT NULL,
    UNIQUE (rubric, fingerprint)
  );
CREATE TABLE random_texts (rubric TEXT NOT NULL, text INTEGER NOT NULL, PRIMARY KEY (rubric, text)) WITHOUT ROWID;
INSERT INTO "random_texts" VALUES(' cece7865928631b7',-4071920500872505842);
INSERT INTO "random_texts" VALUES(' cece7865928631b7',3796926753652368053);
CREATE TABLE reuses (
    run INTEGER NOT NULL REFERENCES runs,
    call INTEGER NOT NULL REFERENCES calls,
    PRIMARY KEY (run, call)
  ) WITHOUT ROWID;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    origin INTEGER,  -- The unfinished run that this one carries on, or its own id.
    identity TEXT NOT NULL,
    version TEXT NOT NULL,
    verb TEXT NOT NULL,
    options TEXT NOT NULL,
    rubric TEXT NOT NULL,
    prompt TEXT NOT NULL,
    parameters TEXT NOT NULL,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    ended TEXT,
    summary TEXT
  );
CREATE INDEX calls_by_key ON calls (key);
CREATE INDEX calls_by_run ON calls (run);
CREATE INDEX decisions_by_rubric ON decisions (rubric);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('decisions',4);
COMMIT;
PRAGMA application_id = 1380993601;
PRAGMA user_version = 2;
