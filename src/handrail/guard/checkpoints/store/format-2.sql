-- From format 1, which put every change down to each turn that was open at the time.

ALTER TABLE turns ADD title TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD message TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD activity INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD claims TEXT NOT NULL DEFAULT '[]';
ALTER TABLE turns ADD origin INTEGER;
ALTER TABLE turns ADD outward TEXT NOT NULL DEFAULT '[]';
ALTER TABLE turns ADD timed INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET timed = 1, activity = 2 * (end IS NULL);
CREATE INDEX open_turns ON turns (id) WHERE end IS NULL;

ALTER TABLE entries DROP seen;
ALTER TABLE entries ADD borrowed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX borrowed_entries ON entries (folder) WHERE borrowed;
CREATE INDEX git_entries ON entries (folder) WHERE name = x'2e676974';
DROP INDEX uncovered;
CREATE INDEX uncovered ON entries (kind, digest) WHERE kind >= 4;

ALTER TABLE changes ADD inode BLOB;
CREATE INDEX changes_by_git_state ON changes (new_digest) WHERE new_kind = 15;

-- The turns whose calls were running while a checkpoint's changes came about. With none, they are someone else's.
CREATE TABLE authors (turn INTEGER NOT NULL, checkpoint INTEGER NOT NULL, PRIMARY KEY (turn, checkpoint)) WITHOUT ROWID;
CREATE INDEX authors_by_checkpoint ON authors (checkpoint);
INSERT INTO authors SELECT turns.id, checkpoints.id FROM turns JOIN checkpoints
    ON checkpoints.id > turns.id AND checkpoints.id <= coalesce(turns.end, checkpoints.id) AND occasion != 'undo';
CREATE TRIGGER checkpoint_removed AFTER DELETE ON checkpoints BEGIN
    DELETE FROM authors WHERE checkpoint = OLD.id;
    DELETE FROM changes WHERE checkpoint = OLD.id;
END;

-- Git's state is needed on both sides of a change, because undo works out what differs between them.
CREATE VIEW unneeded AS SELECT digest FROM contents
    WHERE NOT EXISTS (SELECT 1 FROM entries WHERE entries.digest = contents.digest)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE old_digest = contents.digest)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE new_kind = 15 AND new_digest = contents.digest);
CREATE TRIGGER content_released INSTEAD OF DELETE ON unneeded BEGIN DELETE FROM contents WHERE digest = OLD.digest; END;
DROP TRIGGER change_removed;
CREATE TRIGGER change_removed AFTER DELETE ON changes BEGIN
    DELETE FROM unneeded WHERE digest = OLD.old_digest;
    DELETE FROM unneeded WHERE digest = OLD.new_digest;
END;
