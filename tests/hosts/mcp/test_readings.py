import pytest

from tipstaff.hosts.mcp.readings import file_paths, of_tool_call
from tipstaff.hosts.mcp.wire import UnclearError


@pytest.mark.parametrize(
    "uri",
    [
        "file:///w/.env",
        "FILE:/w/.env",
        "file://localhost/w/.env",
        "file:///w/%2eenv",
        "file:///w/.env?x=1#y",
        " fi\tle:///w/.e\nnv",
        "file:///w\\.env",
        "file:///w/.env%00.txt",
        "/w/.env",
    ],
)
def test_each_spelling_of_a_file_is_read_as_its_path(uri):
    assert "/w/.env" in file_paths(uri)


def test_a_file_may_also_be_in_the_servers_own_folder():
    assert ".env" in file_paths("file://.env")
    assert ".env" in file_paths("file:///.env")


def test_arguments_are_held_to_the_spelling_of_the_schema():
    schema = {"properties": {"n": {}, "N": {}, "filePath": {}, "text": {"type": "string"}}}
    assert not of_tool_call({"name": "t", "arguments": {"n": 1, "N": 2, "text": "[1]"}}, schema, "", "/").also
    with pytest.raises(UnclearError, match="could be taken for 'filePath'"):
        of_tool_call({"name": "t", "arguments": {"filepath": "x"}}, schema, "", "/")
