"""The tables of a study. docs/files.md describes them."""

FILE_NAME = "study.sqlite"
BACKUPS = "backups"
APPLICATION_ID = 0x42414C44  # "BALD"
FORMAT_VERSION = 1

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE images (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, last_path TEXT NOT NULL);
CREATE TABLE sketches (image INTEGER PRIMARY KEY REFERENCES images, content BLOB NOT NULL);
CREATE TABLE compared (below INTEGER NOT NULL);
INSERT INTO compared VALUES (0);
CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL, image INTEGER REFERENCES images, reason TEXT);
CREATE TABLE facts (
    image INTEGER NOT NULL REFERENCES images, kind TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (image, kind, value)
);
CREATE TABLE waiting_facts (path TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (path, kind));

CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL,
    position INTEGER NOT NULL,
    image INTEGER NOT NULL REFERENCES images,
    role TEXT NOT NULL,
    expected TEXT,
    reason TEXT,
    turn INTEGER NOT NULL,
    prediction BLOB
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    question INTEGER REFERENCES questions,
    value TEXT,
    seconds REAL
);
CREATE INDEX events_by_question ON events (question);
CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;

CREATE TABLE rounds (id INTEGER PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE predictions (id INTEGER PRIMARY KEY CHECK (id = 1), content BLOB NOT NULL);
CREATE TABLE uncertainties (answers INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE ranking (position INTEGER PRIMARY KEY, image INTEGER NOT NULL REFERENCES images);
"""
