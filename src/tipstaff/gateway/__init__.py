"""Model wire protocols: relays bytes and reads usage. It decides nothing; the governor's meter does."""
