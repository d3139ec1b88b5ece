"""An MCP server that gives DeepSeek Harness the scenarios' ordinary tools, and keeps the calls that arrive."""

from aiohttp import web

from tipstaff.suite.enforcement.scenarios import Json

NAME = "files"


class ToolServer:
    def __init__(self) -> None:
        self.tools: set[str] = set()
        self.calls: list[Json] = []

    def application(self) -> web.Application:
        app = web.Application()
        app.router.add_post("/mcp", self._answer)
        return app

    async def _answer(self, request: web.Request) -> web.Response:
        message = await request.json()
        if "id" not in message:
            return web.Response(status=202)
        result = self._result(message["method"], message.get("params", {}))
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **answer})

    def _result(self, method: str, params: Json) -> Json | None:
        match method:
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": NAME, "version": "1"}}
                return {"protocolVersion": params["protocolVersion"], **about}
            case "tools/list":
                return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in sorted(self.tools)]}
            case "tools/call":
                self.calls.append(params["arguments"])
                return {"content": [{"type": "text", "text": "Done."}]}
        return None
