"""The study of the store at size: how long its commands take on millions of records."""
