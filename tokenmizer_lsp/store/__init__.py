"""SQLite: the journal, the derived graph and the user's corrections."""
