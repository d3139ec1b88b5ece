"""Host names, origins, and the manual's own nginx settings in front of a real server."""

import re
import ssl
import subprocess
from contextlib import contextmanager

import aiohttp

from tests.support.needs import ROOT, program
from tests.support.postgres import free_port
from tests.support.settings import providers
from tests.support.waiting import until
from tipstaff.suite.scripted.script import Reply

HOSTS = {
    "localhost:1": 200, "LOCALHOST.": 200, "10.1.2.3:80": 200, "[::1]:4780": 200, "ai.example.com": 200,
    "AI.example.com:443": 200, "a.corp.test": 200, "corp.test": 403, "other.test": 403, "localhost.other.test": 403,
    "127.0.0.1.other.test": 403, "other.test/.corp.test": 403, "ai.example.com@other.test": 403, "[": 403,
}  # fmt: skip


async def test_only_the_servers_own_names_and_pages_are_answered(user, model, http, key):
    user.settings('[server]\nallowed_hosts = ["ai.example.com", "*.corp.test"]\n' + providers(model.url))
    with user.serving() as server:

        async def status(path, **headers):
            async with http.get(server.url + path, headers={"x-api-key": key, **headers}) as reply:
                return reply.status

        assert {host: await status("/v1/models", host=host) for host in HOSTS} == HOSTS
        assert await status("/healthz", host="other.test") == 200
        origins = (server.url, "http://other.test", "http://127.0.0.1:1", "null")
        assert [await status("/healthz", origin=origin) for origin in origins] == [200, 403, 403, 403]
        assert await status("/v1/models", origin="app://desktop") == 200
    user.settings('[server]\nallowed_hosts = ["https://ai.example.com"]')
    assert "no scheme or port" in user("serve").stderr


@contextmanager
def nginx(folder, port, upstream):
    (site,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)
    site = site.replace("443", f"127.0.0.1:{port}").replace("/etc/tipstaff", str(folder))
    site = site.replace("http://127.0.0.1:4780", upstream)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    )
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=ai.example.com"
    openssl = program("openssl", "apt-get install openssl")
    subprocess.run([openssl, *request.split(), "-addext", "subjectAltName=DNS:ai.example.com"], cwd=folder, check=True)
    argv = [program("nginx", "apt-get install nginx-light"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(argv) as proxy:
        try:
            yield
        finally:
            proxy.kill()


async def test_a_large_call_streams_through_a_tls_proxy_as_it_is_made(user, model, key, tmp_path):
    user.settings('[server]\nallowed_hosts = ["ai.example.com"]\n' + providers(model.url))
    model.script = lambda request: Reply("One two three four", pace=0.2)
    port = free_port()
    with user.serving() as server, nginx(tmp_path, port, server.url):
        await until((tmp_path / "pid").exists)
        tls = {"ssl": ssl.create_default_context(cafile=tmp_path / "cert.pem"), "server_hostname": "ai.example.com"}
        headers = {"host": f"ai.example.com:{port}", "x-api-key": key, "x-forwarded-for": "10.1.2.3"}
        body = {"model": "small", "stream": True, "messages": [{"role": "user", "content": "word " * 400_000}]}
        async with aiohttp.ClientSession(f"https://127.0.0.1:{port}", headers=headers) as http:
            async with http.post("/v1/chat/completions", json=body, **tls) as reply:
                assert (await reply.content.readline()).startswith(b"data: ")
                assert model.requests[0].abandoned  # The provider has not finished.
                assert (await reply.read()).endswith(b"data: [DONE]\n\n")
            assert (await http.get("/healthz", headers={"origin": f"https://{headers['host']}"}, **tls)).status == 200
            assert (await http.get("/v1/models", headers={"host": "other.test"}, **tls)).status == 403
    assert not [name for name in model.requests[0].headers if name.lower().startswith("x-forwarded")]
