"""A server built with the official package. With an argument, it serves HTTP on loopback and prints its port."""

import asyncio
import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("real", log_level="ERROR")


@server.tool()
def read_file(path: str) -> str:
    return Path(path).read_text()


@server.tool()
def read_multiple_files(paths: list[str]) -> str:
    return "".join(Path(path).read_text() for path in paths)


@server.tool()
def send_message(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], text: str) -> str:
    return f"{region}: {text}"


@server.tool()
async def count(ctx: Context) -> str:
    for step in (1, 2):
        await ctx.report_progress(step, 2)
    return "counted"


@server.tool()
async def linger(ctx: Context) -> str:
    await ctx.report_progress(1)
    try:
        await asyncio.sleep(60)
    finally:
        Path("cancelled").touch()
    return "woke"


@server.tool()
async def announce(ctx: Context) -> str:
    await ctx.session.send_tool_list_changed()
    return "announced"


@server.tool()
def header(name: str, ctx: Context) -> str:
    return ctx.request_context.request.headers[name]


class Colour(BaseModel):
    colour: str


def ask_colour() -> Elicit[Colour]:
    return Elicit("Which colour?", Colour)


@server.tool()
def deploy(target: str, choice: Annotated[Colour, Resolve(ask_colour)]) -> str:
    return f"{choice.colour} {target}"


@server.resource("file:///{name}")
def file(name: str) -> str:
    return Path(name).read_text()


if sys.argv[1:]:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    os.write(1, b"%d\n" % listener.getsockname()[1])
    app = server.streamable_http_app(json_response=sys.argv[1] == "json")
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
else:
    server.run()
