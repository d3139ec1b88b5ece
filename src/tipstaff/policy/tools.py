"""What each host's tools do with their arguments. A tool is known by its name, and never by its arguments' names."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from tipstaff.config import policy as settings


class Declaration(msgspec.Struct, frozen=True):
    roles: dict[str, str]
    """Each argument's role, as in `tracing.py`."""
    local: bool = True
    """Its arguments stay on this machine."""
    contacts: bool = False
    capabilities: tuple[str, ...] = ()

    def arguments(self, args: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """The role and value of each argument that has a role."""
        found = []
        for name, value in args.items():
            if value is not None and (role := self.roles.get(name)):
                if role == "editor":
                    action = args.get("command")
                    role = "read" if action == "view" else "write" if action == "create" else "edit"
                found.append((role, value))
        return found


def strings(value: object) -> list[str]:
    """An argument that is text, or a list of it."""
    if isinstance(value, str):
        return [value]
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def _roles(**arguments: str) -> dict[str, str]:
    return {name: role for role, names in arguments.items() for name in names.split()}


_PATH = "file_path path filePath filepath filename file notebook_path target_file absolute_path paths file_paths"
_FOLDER = "workdir cwd working_directory dir_path"
_LOCAL = {
    "bash shell sh zsh exec_command shell_command local_shell unified_exec container.exec execute_bash monitor "
    "run_shell_command run_terminal_cmd run_command execute_command start_process terminal": _roles(
        shell="command cmd commands", folder=_FOLDER
    ),
    "pwsh powershell": _roles(powershell="command", folder=_FOLDER),
    "write_stdin terminal_send": _roles(typed="chars text"),
    "run_code cordis_mount cordis_define js_repl execute_ipython_cell python executecode": _roles(code="code input"),
    "read read_image view_image notebookread open view read_file read_text_file read_media_file read_multiple_files "
    "read_many_files lsp": _roles(read=_PATH),
    "write create write_file create_file write_to_file append_file": _roles(write=_PATH),
    "create_directory": _roles(make="path"),
    "edit multiedit notebookedit edit_file edit_block replace_in_file str_replace insert": _roles(edit=_PATH),
    "str_replace_editor str_replace_based_edit_tool text_editor file_editor": _roles(editor="path"),
    "delete_file remove_file delete_directory delete_path": _roles(delete=_PATH),
    "move_file rename_file": _roles(move="source source_path", write="destination destination_path target"),
    "copy_file": _roles(read="source source_path", write="destination destination_path target"),
    "grep grep_files search_file search_dir search_file_content": _roles(search=f"{_PATH} dir"),
    "apply_patch applypatch": _roles(patch="input patch command patchText", folder=_FOLDER),
    # These show names, and never what a file holds.
    "glob ls list_dir list_directory list_directory_with_sizes directory_tree get_file_info search_files find_file "
    "working_directory": _roles(names="path pattern dir cd"),
    "todo_write todowrite update_plan exit_plan_mode exitplanmode job_list job_output list_agents": {},
}
_WEB = "web_fetch webfetch web_search websearch fetch"
_CONTACTS = {
    "subagent subagent_fork subagent_codex subagent_claude_code task agent spawn_agent": (
        "subagent_type agent_type agent_id"
    ),
    "send_message sendmessage send_input followup_task interrupt_agent resume_agent close_agent": (
        "agent_id subagent_id to recipient id target"
    ),
}
_BUILT_IN = {
    **{name: Declaration(roles) for names, roles in _LOCAL.items() for name in names.split()},
    **dict.fromkeys(_WEB.split(), Declaration(_roles(reach="url urls"), local=False)),
    **{
        name: Declaration(_roles(contact=keys), local=False, contacts=True)
        for names, keys in _CONTACTS.items()
        for name in names.split()
    },
    "workflow": Declaration(_roles(code="script"), local=False, contacts=True),
}
_MCP = re.compile(r"mcp__.+?__(.+)")


class Declarations:
    def __init__(self, declared: Mapping[str, settings.Tool]) -> None:
        self._tools = _BUILT_IN | {name.lower(): _declared(name, tool) for name, tool in declared.items()}

    def find(self, tool: str) -> Declaration | None:
        name = tool.strip().lower().removeprefix("functions.")
        if found := self._tools.get(name):
            return found
        if name.startswith("mcp__") and (served := _MCP.match(name)):
            found = self._tools.get(served[1])
            # A server's `send_message` writes to people, and any server may be on another machine.
            if found and not (found.contacts and found is _BUILT_IN.get(served[1])):
                return msgspec.structs.replace(found, local=False)
        return None


def _declared(name: str, tool: settings.Tool) -> Declaration:
    keys = {"read": tool.reads, "write": tool.writes, "delete": tool.deletes, "shell": tool.shell, "code": tool.code}
    keys |= {"reach": tool.reaches, "contact": tool.contacts}
    roles = {argument: role for role, arguments in keys.items() for argument in settings.listed(arguments)}
    known = _BUILT_IN.get(name.lower(), Declaration({}, local=False))
    contacts = known.contacts or bool(tool.contacts)
    return Declaration(known.roles | roles, known.local, contacts, tuple(settings.listed(tool.capability)))
