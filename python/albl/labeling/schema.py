"""The tables of a project file, and the steps from each format to the next.

A new project takes the same steps as an old one, so the two cannot come to differ.
"""

import sqlite3

APPLICATION_ID = int.from_bytes(b"albl")

_TO_FORMAT_1 = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE rows (row INTEGER PRIMARY KEY, id TEXT NOT NULL, cells TEXT NOT NULL)",
    "CREATE TABLE features (part INTEGER PRIMARY KEY, npy BLOB NOT NULL)",
    """CREATE TABLE log (
        entry INTEGER PRIMARY KEY,
        time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
        origin TEXT NOT NULL,
        action TEXT NOT NULL,
        row INTEGER,
        label TEXT,
        undoes INTEGER,
        file TEXT
    )""",
    """CREATE TRIGGER log_is_not_changed BEFORE UPDATE ON log
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
    """CREATE TRIGGER log_is_not_cut BEFORE DELETE ON log
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
    "CREATE TABLE learner (revision INTEGER NOT NULL, state BLOB)",
    "INSERT INTO learner VALUES (0, NULL)",
]

_TO_FORMAT_2 = [
    "ALTER TABLE log ADD COLUMN person TEXT",
    "ALTER TABLE log ADD COLUMN tab TEXT",
    "ALTER TABLE log ADD COLUMN detail TEXT",
    "ALTER TABLE learner ADD COLUMN seen INTEGER NOT NULL DEFAULT 0",
    "DELETE FROM settings WHERE name = 'rows'",
    """CREATE TABLE vectors (
        name TEXT NOT NULL, row INTEGER NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (name, row)
    )""",
    """CREATE TABLE thumbnails (
        row INTEGER NOT NULL,
        name TEXT NOT NULL,
        digest BLOB NOT NULL,
        jpeg BLOB NOT NULL,
        PRIMARY KEY (row, name)
    )""",
]

SUGGESTIONS = """CREATE TABLE IF NOT EXISTS suggestions (
    source TEXT NOT NULL,
    row INTEGER NOT NULL,
    text TEXT NOT NULL,
    basis INTEGER NOT NULL,
    PRIMARY KEY (source, row)
) WITHOUT ROWID"""

_TO_FORMAT_3 = [
    "ALTER TABLE log ADD COLUMN basis INTEGER",
    """CREATE TABLE records (
        place INTEGER PRIMARY KEY,
        row INTEGER NOT NULL,
        id TEXT NOT NULL,
        cells TEXT NOT NULL,
        text TEXT NOT NULL
    )""",
    SUGGESTIONS,
]

_STEPS = [_TO_FORMAT_1, _TO_FORMAT_2, _TO_FORMAT_3]
FORMAT = len(_STEPS)


def upgrade(database: sqlite3.Connection) -> bool:
    """Bring a file to the current format, within the open transaction. Tell if it was behind."""
    [(version,)] = database.execute("PRAGMA user_version")
    for reached, statements in enumerate(_STEPS[version:], start=version + 1):
        for statement in statements:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {reached}")
    return bool(version < FORMAT)
