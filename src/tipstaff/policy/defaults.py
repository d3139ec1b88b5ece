"""Which built-in rule, if any, objects to an effect, and how risky an effect is."""

import re

from tipstaff.policy.decision import Risk
from tipstaff.policy.effects import UNKNOWN, Effect
from tipstaff.policy.places import Places

# What git leaves behind when it is interrupted, and the files in `.git` that are meant to be edited.
_GIT_SCRATCH = re.compile(
    r".*\.(?:lock|swp|sample|pid)|info/.*|\w+_(?:edit)?msg|(?:rebase-\w+|merge_head|gc\.log)(?:/.*)?"
)
_GIT_SETTINGS = re.compile(r"config|hooks(?:/.*)?")
_HIGH_RISK = re.compile(
    r"(?:sudo|doas|su|pkexec|dropdb)\b|git .*\bpush\b|\w+ (?:publish|upload)\b|docker (?:push|\w+ prune)"
    r"|(?:terraform|tofu|pulumi|kubectl|helm|aws|gcloud|az|gh) .*\b(?:apply|destroy|delete|deploy|uninstall|rm|merge)\b"
)


def objection(effect: Effect, places: Places) -> str | None:
    kind = effect.kind
    if kind == "write" and not effect.spelled and effect.known and places.is_plain(effect.target):
        return None
    if kind == "read" or kind == "load":
        return _to_reading(effect, places)
    if kind == "write" or kind == "delete":
        return _to_changing(effect, places)
    return effect.target if kind == "hazard" else None


def _to_reading(effect: Effect, places: Places) -> str | None:
    path = effect.target
    if places.is_store(path):
        return "tipstaff-protected"
    if effect.kind == "load":
        return None
    if places.is_secret(path) or (effect.spelled and places.is_secret(effect.spelled)):
        return "secret-file"
    return "secret-file" if effect.recursive and places.holds_secrets(path, effect.mild) else None


def _to_changing(effect: Effect, places: Places) -> str | None:
    path, deletes = effect.target, effect.kind == "delete"
    if deletes and places.holds_workspace(path):
        return "workspace-destroyed"
    for spelling in (path, effect.spelled) if effect.spelled else (path,):
        # Making `.claude` is harmless, but whatever replaces or removes it takes the settings with it.
        if places.is_guarded(spelling) or (places.holds_guarded(spelling) and _replaces(effect, places)):
            return "tipstaff-protected"
    if UNKNOWN in path:
        return _to_unknown(effect, places)
    if not places.is_writable(path) and not (effect.mild and places.is_temporary_root(path)):
        return "outside-workspace"
    if (in_git := places.within_git(path)) is not None and not _GIT_SCRATCH.fullmatch(in_git):
        if _GIT_SETTINGS.fullmatch(in_git):
            return None if in_git == "hooks" and effect.mild else "git-settings"
        return None if effect.mild else "git-history"
    if deletes and path.endswith("/**/.git") and places.holds_workspace(path.removesuffix("/**/.git")):
        return "git-history"
    return "secret-deleted" if deletes and places.in_workspace(path) and places.is_secret(path) else None


def _replaces(effect: Effect, places: Places) -> bool:
    return not effect.mild and not places.holds_workspace(effect.target)


def _to_unknown(effect: Effect, places: Places) -> str | None:
    known = effect.target.partition(UNKNOWN)[0]
    if known and not places.is_writable(known + "…"):
        return "outside-workspace"
    if effect.kind == "write" and (effect.mild or (known and places.within_git(known) is None)):
        # `> logs/$name.txt` is ordinary, while nothing at all is known of `> "$name"`.
        return "tipstaff-protected" if effect.target.endswith("/tipstaff.toml") else None
    return "unknown-target"


def risk(effect: Effect) -> Risk:
    kind = effect.kind
    if kind == "read" or kind == "load":
        return "low"
    if kind == "run":
        return "high" if len(effect.argv) > 1 and _HIGH_RISK.match(" ".join(effect.argv[:8])[:200]) else "low"
    return "high" if kind == "hazard" or (kind == "delete" and effect.recursive) else "medium"
