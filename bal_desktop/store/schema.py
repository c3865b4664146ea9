"""The tables of a study in the present format. docs/files.md describes them, and `migrations` converts others."""

FILE_NAME = "study.sqlite"
BACKUPS = "backups"
APPLICATION_ID = 0x42414C44  # "BALD"
FORMAT_VERSION = 2

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE images (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, last_path TEXT NOT NULL, picture TEXT);
CREATE TABLE file_hashes (sha256 TEXT PRIMARY KEY, image INTEGER NOT NULL REFERENCES images);
CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL, sha256 TEXT REFERENCES file_hashes, reason TEXT);
CREATE TABLE fingerprints (image INTEGER PRIMARY KEY REFERENCES images, content BLOB NOT NULL);
CREATE TABLE compared (below INTEGER NOT NULL);
INSERT INTO compared (below) VALUES (0);

CREATE TABLE facts (
    image INTEGER NOT NULL REFERENCES images, kind TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (image, kind, value)
);
CREATE TABLE waiting_facts (path TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (path, kind, value));

CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL,
    position INTEGER NOT NULL,
    image INTEGER NOT NULL REFERENCES images,
    role TEXT NOT NULL,
    expected TEXT,
    reason TEXT,
    turn INTEGER NOT NULL,
    prediction BLOB,
    key TEXT,
    strategy TEXT,
    rank INTEGER
);
CREATE UNIQUE INDEX questions_by_key ON questions (key);

CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent TEXT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX events_by_target ON events (target);
CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;
CREATE TRIGGER targets_are_never_deleted BEFORE DELETE ON questions
WHEN EXISTS (SELECT 1 FROM events WHERE target = old.key)
BEGIN SELECT RAISE(ABORT, 'the question has events'); END;

CREATE TABLE rounds (id INTEGER PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE predictions (id INTEGER PRIMARY KEY CHECK (id = 1), content BLOB NOT NULL);
CREATE TABLE uncertainties (answers INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE ranking (position INTEGER PRIMARY KEY, image INTEGER NOT NULL REFERENCES images);
"""
