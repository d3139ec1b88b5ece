"""The real DeepSeek Harness, offline, against the scripted model."""

import importlib.util
import json

from tests.support.needs import absent

PROVIDER_KEY = "sk-dummy-3f9a1c77e0b24d58"
PRICED = '[models.deepseek-flash]\nprovider = "scripted"\nprice = { input = 3, output = 15 }\n'
_ONLINE_ROWS = ("tool-web", "web-search-deepseek", "web-deepseek-api", "web-fetch-http", "llm-deepseek-account")


class Dsh:
    def __init__(self, user, model, folder):
        if importlib.util.find_spec("deepseek_harness") is None:
            absent('DeepSeek Harness is not installed: pip install ".[dsh]"')
        self.user, self.model, self.patch = user, model, folder / "patch.json"
        self.rows = [{"id": row, "disabled": True} for row in _ONLINE_ROWS]
        user.env["DEEPSEEK_API_KEY"] = PROVIDER_KEY
        self.settings()

    def settings(self, top="", models=PRICED):
        provider = f'base_url = "{self.model.url}"\nprotocol = "anthropic"\napi_key_env = "DEEPSEEK_API_KEY"'
        self.user.settings(f"{top}\n[providers.scripted]\n{provider}\n{models}")

    def argv(self, *options, task="do the work"):
        self.patch.write_text(json.dumps(self.rows))
        return ("run", *options, "--", "dsh", "--profile", "headless", "--patch", self.patch, task)

    def run(self, *options, **task):
        return self.user(*self.argv(*options, **task))

    def without_titles(self):
        self.rows.append({"id": "session-title-llm", "disabled": True})

    def tool_results(self):
        """What the model was told of each of its tool calls, in its last request."""
        last = [request for request in self.model.requests if not request.is_side_call][-1]
        blocks = [block for message in last.messages for block in message["content"] if isinstance(block, dict)]
        return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]
