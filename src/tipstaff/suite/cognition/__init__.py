"""`tipstaff bench cognition`: ten synthetic dossiers, what must be said of each, and five guards on the engine."""
