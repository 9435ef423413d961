BEGIN TRANSACTION;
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
INSERT INTO "calls" VALUES(1,1,'575340f2f9d4341df20cdcb1c9b040a14196dc5dffe3ee6f98b9c1dc1edf7cf2',0,'http://127.0.0.1:41483/v1/chat/completions','scripted','scripted','',2048,200,3,50,NULL,0.004082354,'2027-01-04 12:46:12.668','{"choices": [{"message": {"role": "assistant", "content": "Four."}, "finish_reason": "stop"}], "model": "scripted", "usage": {"prompt_tokens": 3, "completion_tokens": 50}}','{"model":"scripted","messages":[{"role":"user","content":"Two and two?"}],"max_tokens":2048,"temperature":0.7}');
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
INSERT INTO "runs" VALUES(1,1,'c9812f492c6d3fa8d99a2122137b53cd79adb3ea1e8227692cd1363b0e313c86','0.1.0','generate','{"llm":["scripted"],"base-url":"http://127.0.0.1:41483/v1","key-variable":"","endpoints":"","concurrency":null,"retries":5,"timeout":600.0,"input-price":null,"output-price":null,"archive":"","pilot":false,"dry-run":false,"system":"","samples":1,"temperature":0.7,"top-p":null,"max-tokens":2048,"seed":null,"output":"","raw-csv":false,"prefix":"","fresh":false,"input":["in.jsonl"],"encoding":"","sheet":"","limit":null,"shard":"","question":"","reference":"","context":"","id":""}','','','{"token limit":2048,"scripted: model asked for":"scripted","scripted: endpoint":"http://127.0.0.1:41483/v1/chat/completions"}','2027-01-04 12:46:12.663','2027-01-04 12:46:12.678','{"rows":1,"answers":1,"failed":0,"cut_off":0,"errors":[],"columns":"question: question","resumed":0,"seconds":0.014438738,"remarks":[],"llms":[{"name":"scripted","model":"scripted","models_returned":["scripted"],"calls":1,"from_archive":0,"failed_attempts":0,"prompt_tokens":3,"completion_tokens":50,"cost":null,"adaptations":[]}],"run":1}');
CREATE INDEX calls_by_key ON calls (key);
CREATE INDEX calls_by_run ON calls (run);
COMMIT;
PRAGMA application_id = 1380993601;
PRAGMA user_version = 1;
