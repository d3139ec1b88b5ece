"""An OpenAI Agents SDK agent whose model calls are capped, and whose tool calls are judged, by Tipstaff.

    pip install . openai-agents
    OPENAI_API_KEY=… python examples/openai_agents_sdk.py --budget 0.50 "Summarise README.md in NOTES.md"

It works in the current folder. Started by `tipstaff run`, it joins that run instead of opening its own.
"""

import argparse
import asyncio
import json
from pathlib import Path

from agents import Agent, OpenAIResponsesModel, Runner, Tool, function_tool, set_tracing_disabled
from openai import APIStatusError, AsyncOpenAI

from tipstaff import Governor


def tools(governor: Governor) -> list[Tool]:
    @function_tool
    @governor.tool(reads="name")
    def look_at(name: str) -> str:
        """Shows a text file.

        Args:
            name: The file's path.
        """
        return Path(name).read_text()

    @function_tool
    @governor.tool(writes="name")
    async def save(name: str, text: str) -> str:
        """Saves a text file.

        Args:
            name: The file's path.
            text: What it is to hold.
        """
        await asyncio.to_thread(Path(name).write_text, text)
        return f"Saved {name}."

    return [look_at, save]


async def main(task: str, model: str, budget: float | None) -> int:
    set_tracing_disabled(True)  # Traces would carry prompts and results straight to OpenAI, past the gateway.
    async with Governor(budget=budget) as governor, AsyncOpenAI(**governor.openai_options()) as client:
        agent = Agent("Clerk", tools=tools(governor), model=OpenAIResponsesModel(model, client))
        try:
            print((await Runner.run(agent, task)).final_output)
            status = 0
        except APIStatusError as error:  # 402 when the budget cannot cover the next call.
            print(error.message)
            status = 1
    print(json.dumps(governor.receipt()))
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Runs a small file-editing agent under Tipstaff.")
    parser.add_argument("task")
    parser.add_argument("--model", default="gpt-5-mini")
    parser.add_argument("--budget", type=float, metavar="USD")
    raise SystemExit(asyncio.run(main(**vars(parser.parse_args()))))
