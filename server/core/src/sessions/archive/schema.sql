-- Times are milliseconds since 1970. docs/reference/sessions.md describes the format.

CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    native_id TEXT NOT NULL,
    parent TEXT,
    directory TEXT NOT NULL,
    remote TEXT,
    branch TEXT,
    title TEXT,                         -- the agent's
    opening TEXT NOT NULL DEFAULT '',   -- the start of the first prompt
    born INTEGER NOT NULL,              -- with file_created, tells a fork from its parent
    file_created INTEGER NOT NULL,
    started INTEGER,                    -- null while the session has no turns
    updated INTEGER,
    next_number INTEGER NOT NULL DEFAULT 0,
    generation INTEGER NOT NULL
);
CREATE INDEX sessions_by_native_id ON sessions (native_id);

CREATE TABLE blocks (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    first_number INTEGER NOT NULL,
    last_number INTEGER NOT NULL,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    speakers INTEGER NOT NULL,
    size INTEGER NOT NULL               -- before compression
);
CREATE UNIQUE INDEX blocks_by_session ON blocks (session, last_number);
-- `owner` repeats what identifies the session, so that the turns outlast the loss of any other table's page.
CREATE TABLE block_data (block INTEGER PRIMARY KEY, owner TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE block_filters (block INTEGER PRIMARY KEY, bits BLOB NOT NULL);

-- Which of the agent's records each turn came from.
CREATE TABLE origins (
    session INTEGER NOT NULL,
    record INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    lineage INTEGER,
    PRIMARY KEY (session, record, slot)
) WITHOUT ROWID;
-- Led by time, so that an import writes to a few neighbouring pages and not all over the index.
CREATE INDEX origins_by_lineage ON origins (time, lineage) WHERE lineage IS NOT NULL;

-- How far each transcript has been read.
CREATE TABLE sources (
    location TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    name TEXT,                          -- finds a file again after a move
    container TEXT,                     -- the database that holds a session
    stamp TEXT,                         -- the version that was read to its end
    directory TEXT,
    problem TEXT,                       -- the last failure that was reported
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    cursor TEXT NOT NULL
);
CREATE INDEX sources_by_name ON sources (name);

CREATE TABLE unknown_records (
    agent TEXT NOT NULL,
    type TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (agent, type)
) WITHOUT ROWID;
