-- Instants are milliseconds since 1970, UTC. A range is later than `after`, up to `until`.

CREATE TABLE keys (
    id INTEGER PRIMARY KEY,
    parts TEXT NOT NULL UNIQUE,
    watermark INTEGER,
    -- No range in `twins` is wider, which tells matching where to stop looking.
    widest INTEGER NOT NULL DEFAULT 0,
    -- Running counts, so that `status` need not read every row.
    rows INTEGER NOT NULL DEFAULT 0,
    unreadable INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Every distinct fetch, so that one sent again is known however late it comes.
CREATE TABLE fetches (
    id INTEGER PRIMARY KEY,
    key_id INTEGER NOT NULL REFERENCES keys,
    fetched_at INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('complete', 'partial', 'failed')),
    fingerprint BLOB NOT NULL,
    rows INTEGER NOT NULL,
    request TEXT NOT NULL,
    UNIQUE (key_id, fetched_at, status, fingerprint)
) STRICT;

-- Never changed once written. The id is the cursor: there is one writer at a time, so ids become
-- visible in order.
CREATE TABLE rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fetch_id INTEGER NOT NULL REFERENCES fetches,
    text TEXT NOT NULL,
    after INTEGER NOT NULL,
    until INTEGER NOT NULL,
    json TEXT NOT NULL
) STRICT;

-- The rows again, in the order in which matching reads them. Here `after` can move earlier.
CREATE TABLE twins (
    key_id INTEGER NOT NULL,
    -- Of `until`, in whole hours since 1970.
    hour INTEGER NOT NULL,
    digest BLOB NOT NULL,
    until INTEGER NOT NULL,
    row_id INTEGER NOT NULL,
    after INTEGER NOT NULL,
    PRIMARY KEY (key_id, hour, digest, until, row_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE unreadable (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fetch_id INTEGER NOT NULL REFERENCES fetches,
    text TEXT NOT NULL,
    json TEXT NOT NULL
) STRICT;

CREATE TABLE empty_periods (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key_id INTEGER NOT NULL REFERENCES keys,
    -- The complete fetch before; none if this was the first.
    after INTEGER,
    until INTEGER NOT NULL,
    UNIQUE (key_id, until)
) STRICT;

CREATE TABLE explanations (
    request TEXT NOT NULL UNIQUE,
    received_at INTEGER NOT NULL,
    json TEXT NOT NULL
) STRICT;
CREATE INDEX explanations_by_age ON explanations (received_at);

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    scope TEXT NOT NULL CHECK (scope IN ('send', 'read')),
    hash BLOB NOT NULL,
    issued_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX live_tokens ON tokens (name) WHERE revoked_at IS NULL;
