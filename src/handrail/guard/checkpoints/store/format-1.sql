-- One workspace's checkpoints. `model.py` explains the columns.

CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    occasion TEXT NOT NULL,
    time REAL NOT NULL,
    finished INTEGER NOT NULL,
    cutoff INTEGER,
    turn INTEGER,
    scope TEXT NOT NULL
);
CREATE INDEX unfinished ON checkpoints (id) WHERE NOT finished;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    lease TEXT NOT NULL,
    began INTEGER NOT NULL,
    alive INTEGER NOT NULL,
    end INTEGER,
    interrupted INTEGER NOT NULL DEFAULT 0,
    changed INTEGER
);

-- The tree as it was last seen.
CREATE TABLE entries (
    folder BLOB NOT NULL,
    name BLOB NOT NULL,
    kind INTEGER NOT NULL,
    mode INTEGER NOT NULL,
    digest BLOB NOT NULL,
    stamp BLOB,
    seen INTEGER NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX entries_by_digest ON entries (digest);
CREATE INDEX uncovered ON entries (kind) WHERE kind >= 4;

CREATE TABLE totals (entries INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN UPDATE totals SET entries = entries + 1; END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN UPDATE totals SET entries = entries - 1; END;

-- What each checkpoint found different, or for an undo, what it set out to do.
CREATE TABLE changes (
    checkpoint INTEGER NOT NULL,
    path BLOB NOT NULL,
    old_kind INTEGER NOT NULL,
    old_mode INTEGER NOT NULL,
    old_digest BLOB NOT NULL,
    new_kind INTEGER NOT NULL,
    new_mode INTEGER NOT NULL,
    new_digest BLOB NOT NULL,
    PRIMARY KEY (checkpoint, path)
) WITHOUT ROWID;
CREATE INDEX changes_by_digest ON changes (old_digest);

-- Each content once, compressed, for as long as an entry or the old side of a change names it.
CREATE TABLE contents (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TRIGGER change_removed AFTER DELETE ON changes BEGIN
    DELETE FROM contents WHERE digest = OLD.old_digest
        AND NOT EXISTS (SELECT 1 FROM entries WHERE digest = OLD.old_digest)
        AND NOT EXISTS (SELECT 1 FROM changes WHERE old_digest = OLD.old_digest);
END;
