-- A notice has one row for each lane, or one with no lane if it was suppressed.
CREATE TABLE IF NOT EXISTS notices (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    lane TEXT NOT NULL DEFAULT '',
    category TEXT NOT NULL,
    session TEXT NOT NULL,
    series TEXT NOT NULL DEFAULT '',
    repeat_seconds REAL NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'failed', 'suppressed')),
    finished REAL,
    reason TEXT,
    message TEXT,
    token TEXT,
    -- Lark's id of a card that still shows its buttons.
    card TEXT,
    UNIQUE (key, lane)
);
CREATE INDEX IF NOT EXISTS notices_by_state ON notices (state, id);
CREATE INDEX IF NOT EXISTS notices_by_session ON notices (session, category, created);
CREATE INDEX IF NOT EXISTS notices_sent ON notices (session, category, finished) WHERE state = 'sent';
CREATE INDEX IF NOT EXISTS notices_by_token ON notices (token) WHERE token IS NOT NULL;
CREATE INDEX IF NOT EXISTS notices_with_buttons ON notices (card) WHERE card IS NOT NULL;

-- A request that has buttons. It is open until it has an outcome.
CREATE TABLE IF NOT EXISTS prompts (
    token TEXT PRIMARY KEY,
    request TEXT NOT NULL,
    host TEXT NOT NULL,
    created REAL NOT NULL,
    outcome TEXT,
    update_at REAL,
    UNIQUE (request, host)
);

-- From the process that holds the connection to the one whose host asked, and back.
CREATE TABLE IF NOT EXISTS clicks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token TEXT NOT NULL,
    fields TEXT NOT NULL,
    created REAL NOT NULL,
    is_taken INTEGER NOT NULL DEFAULT 0,
    result TEXT
);

-- To cards, by Lark's id. One keeps its words until a host has taken it.
CREATE TABLE IF NOT EXISTS replies (id TEXT PRIMARY KEY, card TEXT NOT NULL, words TEXT, created REAL NOT NULL);
CREATE INDEX IF NOT EXISTS replies_waiting ON replies (created) WHERE words IS NOT NULL;

CREATE TABLE IF NOT EXISTS hosts (host TEXT PRIMARY KEY, since REAL NOT NULL);

-- Those that are open.
CREATE TABLE IF NOT EXISTS turns (
    session TEXT NOT NULL,
    host TEXT NOT NULL,
    turn INTEGER NOT NULL,
    about TEXT NOT NULL,
    PRIMARY KEY (session, host)
);

CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
