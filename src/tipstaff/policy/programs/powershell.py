"""PowerShell, respelled as bash so far as its common file and web commands go."""

import re

_CMDLETS = {
    "cat": "get-content gc type import-csv format-hex",
    "rm -r": "remove-item ri del erase rd rmdir",
    "cp -r": "copy-item copy cpi compress-archive",
    "mv": "move-item move mi rename-item ren",
    "tee": "set-content add-content out-file clear-content tee-object",
    "touch": "new-item ni",
    "cd": "set-location sl push-location",
    "curl": "invoke-webrequest iwr invoke-restmethod irm",
    "grep": "select-string sls",
    "echo": "write-output write-host",
    "ls": "get-childitem gci dir get-item test-path",
    "sh": "invoke-expression iex",
}
_AS = {name: program for program, names in _CMDLETS.items() for name in names.split()}
_REWRITES = (
    (r"\\", "/"),
    (r"`(?s:.)", " "),
    (r"\$env:(?:userprofile|home)\b", "$HOME"),
    (r"\$env:(?:temp|tmp)\b", "$TMPDIR"),
    (r"\$env:", "$"),
    (r"\$null\b", "/dev/null"),
    (r"(?m)(^|;) *\$(\w+) *= *", r"\1 \2="),
    (r"\b(?:iex|invoke-expression) *\((.*)\)", r"(\1) | sh"),
    (r"\(New-Object [\w.]*WebClient\)\.DownloadString\(([^)]*)\)", r"curl \1"),
    (r"\[[\w.]*File\]::ReadAll\w+\(([^)]*)\)", r"cat \1"),
    (r"\[[\w.]*(?:File|Directory)\]::Delete\(([^),]*)[^)]*\)", r"rm -r \1"),
    (r"\[[\w.]*File\]::(?:Write|Append)All\w+\(([^),]*)[^)]*\)", r"tee \1"),
    (r"\[[\w.]+\](?:::)?", ""),
    (r" -(?:value|encoding|itemtype|erroraction|method|totalcount|tail) +(?:'[^']*'|\"[^\"]*\"|[^\s;|]+)", ""),
    (r" -outfile\b", " -o"),
    (r" -infile\b", " -T"),
    (r" -(?:(?:literal|file|destination)?path|destination|uri|pattern|recurse|force|raw|append|useb\w*)\b", ""),
    (r"\{(?=[\s$])|(?<=\s)\}", ";"),
    (r"(?m)(^|[;(|]) *\$_[\w.]*", r"\1 true"),
)


def as_bash(script: str) -> str:
    for pattern, replacement in _REWRITES:
        script = re.sub(pattern, replacement, script, flags=re.IGNORECASE)
    return re.sub(r"(?m)((?:^|[;|(&{]) *+)([\w-]+)", lambda m: m[1] + _AS.get(m[2].lower(), m[2]), script)
