"""The program that stands where a user's own would: it starts DeepSeek Harness through its SDK, and gives it tasks."""

import json
import os
import sys
from pathlib import Path


def drive(folder: Path) -> None:
    from deepseek_harness import DeepSeekHarness

    patches = (str(folder / "patch.json"), *filter(None, [os.environ.get("TIPSTAFF_DSH_PATCH")]))
    with DeepSeekHarness(patches=patches, initialize_timeout_seconds=120) as harness:
        for session, provider, model, task in json.loads((folder / "turns.json").read_bytes()):
            # This sets the model of the sessions that follow, so one boot serves every provider.
            harness.client.initialize(cwd=os.getcwd(), provider=provider, model=model)
            harness.run(task, session_id=session)


if __name__ == "__main__":
    drive(Path(sys.argv[1]))
