"""Who may do what: principals, capabilities, visibility, and the one pure function that decides."""
