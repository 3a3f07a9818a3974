-- A table for each kind of record. `body` is the record as JSON; the columns before it are copies to query by.
-- A token index holds no text of its own, so `tokens` keeps what it takes to remove a row from it.

CREATE TABLE "Group" (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL,
    version INTEGER NOT NULL, erased INTEGER NOT NULL, body TEXT NOT NULL
);

CREATE TABLE "Commit" (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    version INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL
);
CREATE UNIQUE INDEX commit_version ON "Commit" (group_id, version, created_at, size);

CREATE TABLE Entity (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, name TEXT NOT NULL, label_lines TEXT NOT NULL,
    embedded INTEGER NOT NULL DEFAULT 0, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX entity_page ON Entity (group_id, uuid);
CREATE INDEX entity_name ON Entity (group_id, name_key);
CREATE INDEX entity_pending ON Entity (group_id) WHERE embedded = 0;

CREATE TABLE Episode (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, external_id TEXT, source_type TEXT NOT NULL, speaker TEXT, saga_uuid TEXT,
    valid_at INTEGER NOT NULL, arrival INTEGER NOT NULL,
    embedded INTEGER NOT NULL DEFAULT 0, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX episode_page ON Episode (group_id, uuid);
CREATE INDEX episode_time ON Episode (group_id, valid_at, arrival);
CREATE INDEX episode_external_id ON Episode (external_id, group_id) WHERE external_id IS NOT NULL;
CREATE INDEX episode_saga ON Episode (saga_uuid, valid_at, arrival) WHERE saga_uuid IS NOT NULL;
CREATE INDEX episode_pending ON Episode (group_id) WHERE embedded = 0;

CREATE TABLE Community (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, embedded INTEGER NOT NULL DEFAULT 0, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX community_page ON Community (group_id, uuid);
CREATE INDEX community_pending ON Community (group_id) WHERE embedded = 0;

CREATE TABLE Saga (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX saga_page ON Saga (group_id, uuid);
CREATE INDEX saga_name ON Saga (group_id, name_key);

CREATE TABLE Fact (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, confidence REAL NOT NULL,
    start INTEGER NOT NULL, "end" INTEGER NOT NULL, holds INTEGER NOT NULL, expired_at INTEGER,
    recorded_at INTEGER NOT NULL, embedded INTEGER NOT NULL DEFAULT 0, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX fact_page ON Fact (group_id, uuid);
CREATE INDEX fact_relation ON Fact (group_id, name_key);
CREATE INDEX fact_source ON Fact (source, name_key, target);
CREATE INDEX fact_target ON Fact (target);
CREATE INDEX fact_pending ON Fact (group_id) WHERE embedded = 0;

CREATE TABLE PastFact (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    name_key TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, confidence REAL NOT NULL,
    start INTEGER NOT NULL, "end" INTEGER NOT NULL, holds INTEGER NOT NULL, expired_at INTEGER,
    recorded_at INTEGER NOT NULL, fact_uuid TEXT NOT NULL, replaced_at INTEGER NOT NULL,
    tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX past_fact_page ON PastFact (group_id, fact_uuid);
CREATE INDEX past_fact_history ON PastFact (fact_uuid, recorded_at);
CREATE INDEX past_fact_source ON PastFact (source);
CREATE INDEX past_fact_target ON PastFact (target);

CREATE TABLE Link (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    type TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX link_page ON Link (group_id, type, uuid);
CREATE INDEX link_source ON Link (source, type, target);
CREATE INDEX link_target ON Link (target, type, source);

CREATE TABLE Job (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    episode_uuid TEXT NOT NULL, status TEXT NOT NULL, arrival INTEGER NOT NULL, due_at INTEGER NOT NULL,
    tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX job_page ON Job (group_id, uuid);
CREATE INDEX job_episode ON Job (episode_uuid);
CREATE INDEX job_queue ON Job (status, group_id, arrival);

CREATE TABLE "Merge" (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    kept TEXT NOT NULL, tokens TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX merge_page ON "Merge" (group_id, uuid);
CREATE INDEX merge_kept ON "Merge" (kept);

CREATE TABLE Redirect (
    id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, group_id TEXT NOT NULL, created_at INTEGER NOT NULL,
    target TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX redirect_page ON Redirect (group_id, uuid);
CREATE INDEX redirect_target ON Redirect (target);

CREATE TABLE EntityVector (id INTEGER PRIMARY KEY REFERENCES Entity ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE EpisodeVector (id INTEGER PRIMARY KEY REFERENCES Episode ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE CommunityVector (id INTEGER PRIMARY KEY REFERENCES Community ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE FactVector (id INTEGER PRIMARY KEY REFERENCES Fact ON DELETE CASCADE, vector BLOB NOT NULL);

CREATE VIRTUAL TABLE EntityToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE EpisodeToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE CommunityToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE SagaToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE FactToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE PastFactToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE JobToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE MergeToken USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
