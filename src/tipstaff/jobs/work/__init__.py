"""The work itself: the repository that keeps it, and the worktrees in which it is done and checked."""
