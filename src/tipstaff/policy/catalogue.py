"""The built-in rules: each one's verdict, and what it tells the agent and the user."""

from tipstaff.policy.decision import Finding, Verdict
from tipstaff.policy.effects import Effect, shown

_USER = "Ask the user to do this, if it is needed."
_APPROVE = "The user can approve it."

RULES: dict[str, tuple[Verdict, str, str]] = {
    "tipstaff-protected": ("deny", "{} belongs to Tipstaff, or to an agent host's settings or hooks.", _USER),
    "tipstaff-admin": ("deny", "{} would change or get around the agent's own governance.", _USER),
    "secret-file": (
        "deny",
        "{} holds secrets, so it may not be read, copied or sent.",
        "Use a template such as `.env.example`, or load the file into the program that needs it without printing it.",
    ),
    "secret-deleted": ("ask", "{} holds secrets, which version control cannot bring back.", _APPROVE),
    "credential-shown": ("ask", "{} prints a stored credential.", _APPROVE),
    "environment-sent": ("deny", "{} sends out the whole environment.", "Send only the values that are needed."),
    "outside-workspace": (
        "deny",
        "{} is outside the workspace, so it may not be changed.",
        "Work in the workspace or a temporary folder. The user can add a folder with `--add-dir`.",
    ),
    "workspace-destroyed": ("deny", "Deleting {} would destroy the workspace.", "Name the files to delete."),
    "git-history": ("deny", "Git history would be lost through {}.", _USER),
    "git-discard": (
        "ask",
        "{} discards uncommitted work across the repository.",
        "Name the files, or use `git stash`, which can be undone.",
    ),
    "git-settings": ("ask", "{} decides what git runs later, out of the gate's sight.", _APPROVE),
    "force-push": ("deny", "{} overwrites history on the remote.", "Push without force, or to a new branch."),
    "remote-branch-deleted": ("ask", "{} deletes a branch or tag on the remote.", _APPROVE),
    "download-run": (
        "deny",
        "{} runs code straight from the network.",
        "Install it with a package manager, or download it and show it to the user first.",
    ),
    "system-change": ("ask", "{} changes the machine itself.", _APPROVE),
    "unknown-target": (
        "ask",
        "{} deletes or overwrites a path that is only known when it runs.",
        "Spell out the path.",
    ),
    "unknown-program": ("ask", "{} runs a command that is only known when it runs.", "Spell out the command."),
    "unreadable": ("deny", "The command cannot be judged: {}.", "Split it into simpler commands."),
    "gate-fault": ("deny", "The gate failed on this call ({}).", "Try a simpler call, and report the fault."),
    "malformed": ("deny", "The call is malformed: {}.", "Give the tool the arguments that it takes."),
    "too-large": ("deny", "The arguments are past the limit of {}.", "Split the work into smaller calls."),
    "hidden-unicode": ("deny", "The arguments hold {}, which hides or reorders text.", "Write it as an escape."),
    "invisible-character": ("ask", "The arguments hold the invisible character {}.", "Write it as an escape."),
    "secret-format": (
        "deny",
        "A secret ({}) would leave the machine in the arguments.",
        "Refer to it by a variable. The user can permit it for one tool with `waives`.",
    ),
    "masked-secret": (
        "deny",
        "The call would write {} in the place of a real secret.",
        "Leave that line as it is, or ask the user to edit it.",
    ),
    "encoded-blob": ("ask", "The arguments hold {} in a row.", "Pass the data as a file."),
    "missing-reasoning": ("ask", "{} has side effects, and the model gave no reasoning.", "Explain, then call again."),
    "capability": (
        "ask",
        "The capability class {} is not sanctioned.",
        "The user can add it to `policy.capabilities`.",
    ),
    "strict-network": ("ask", "{} uses the network, which needs approval in this profile.", _APPROVE),
    "strict-risk": ("ask", "{} is high-risk, which needs approval in this profile.", _APPROVE),
    "not-allowed": ("ask", "No rule allows {}.", "The user can add an allow rule."),
}
_ABOUT_THE_COMMAND = frozenset({"unknown-target", "strict-network", "strict-risk"})


def about_call(rule: str, subject: str, verdict: Verdict | None = None) -> Finding:
    usual, reason, remedy = RULES[rule]
    return Finding(verdict or usual, rule, reason.format(subject), remedy)


def about_effect(rule: str, effect: Effect, verdict: Verdict | None = None) -> Finding:
    usual, reason, remedy = RULES[rule]
    by_command = effect.kind in ("hazard", "run") or (rule in _ABOUT_THE_COMMAND and effect.argv)
    subject = shown(" ".join(effect.argv) if by_command else effect.target)
    return Finding(verdict or usual, rule, reason.format(f"`{subject}`" if subject else "The command"), remedy, effect)
