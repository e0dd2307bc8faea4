CREATE TABLE IF NOT EXISTS requests (
    code TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    key TEXT NOT NULL,
    -- JSON: all that never changes.
    body TEXT NOT NULL,
    is_asked INTEGER NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',
    place TEXT NOT NULL DEFAULT 'dsh',
    person TEXT NOT NULL DEFAULT '',
    is_standing INTEGER NOT NULL DEFAULT 0,
    held_until REAL NOT NULL DEFAULT 0,
    keeper TEXT NOT NULL DEFAULT '',
    -- It has an answer that the agent has yet to act on.
    is_due INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS requests_by_call ON requests (key, state);
CREATE INDEX IF NOT EXISTS requests_by_state ON requests (state, conversation, is_asked);
CREATE INDEX IF NOT EXISTS requests_standing ON requests (conversation) WHERE is_standing;
CREATE INDEX IF NOT EXISTS requests_due ON requests (created) WHERE is_due;
