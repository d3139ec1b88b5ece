"""`run --server`: tool calls are judged here by the team's policy; money and the record are the server's."""
