"""The access study: attempts that must be refused, each beside a twin that must be allowed."""
