"""What the editor shows: hovers, diagnostics, lenses, actions and symbols."""
