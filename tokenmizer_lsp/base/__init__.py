"""What every layer shares: events, facts and nodes, settings, locations, tokens and secrets."""
