"""The MCP server: six tools on one group, over standard input and output or over HTTP.

`protocol.py` answers the handshake and lists the tools of `catalog.py`. Neither imports the memory, so that `everwas
mcp` answers at once. The work is done in `tools/`.
"""
