"""Finding, watching and importing transcripts."""
