import asyncio
import signal
from functools import partial

import pytest

from tests.support.settings import providers
from tests.support.waiting import answers, until
from tipstaff.suite.scripted.script import Reply


@pytest.mark.parametrize("workers", [1, 2])
async def test_new_settings_apply_while_a_stream_finishes_on_the_old_ones(user, model, chat, workers):
    slow = Reply("word " * 30, pace=0.1, input_tokens=0, output_tokens=1000)
    model.script = lambda request: slow if request.body.get("stream") else Reply("Hi")
    with user.serving("--workers", workers) as server:
        stream = asyncio.ensure_future(chat(server, stream=True))
        await until(lambda: model.requests)
        user.settings(
            f'[providers.other]\nbase_url = "{model.url}/v1"\n[models.new]\nprovider = "other"\ncost = "free"\n'
            '[gateway]\nmax_body_mb = 1\n[server]\nallowed_hosts = ["ai.test"]\n'
        )
        await answers(200, partial(chat, server, {"host": "ai.test"}, model="new"))
        assert not stream.done()
        assert (await stream)[1].endswith("data: [DONE]\n\n")
        assert {(await chat(server))[0] for _ in range(10)} == {403}
        assert (await chat(server, model="new", user="x" * 2**20))[0] == 413
        assert user.json("spend")["total_usd"] == 0.01


async def test_a_bad_file_keeps_the_old_settings(user, model, chat):
    with user.serving() as server:

        async def complaint():
            line = await asyncio.to_thread(server.stderr.readline)
            assert (await chat(server))[0] == 200
            return line.partition("the old settings stay in force")[2]

        user.first_settings, kept = "", user.first_settings
        for text, cause in [
            ("profile = [", "tipstaff.toml"),
            ('profil = "core"', "`profile`"),
            ('store = "postgresql://127.0.0.1:1/other"', "takes a restart"),
            (f'{kept}[providers.a]\nbase_url = "{model.url}"\nprice_list = "nobody"', "price_list"),
        ]:
            user.settings(text)
            assert cause in await complaint()
        (user.home / "tipstaff.toml").unlink()
        assert "No such file" in await complaint()
        server.send_signal(signal.SIGHUP)
        assert "No such file" in await complaint()
        user.settings(kept + providers(model.url).replace("models.big", "models.huge"))
        await answers(200, partial(chat, server, model="huge"))
