"""`tipstaff mcp`: a proxy between an MCP client, on standard input and output, and one server."""
