import sqlite3


def open_session_store(path):
    return sqlite3.connect(path)
