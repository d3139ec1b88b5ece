"""Which files hold secrets, by their path alone and in any letter case."""

import re

_DOTENV = (
    r"(?![^/]*[._-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema|md|[jt]s|py|j2)(?![^._-]))"
    r"(?:\.env(?:[._~*-][^/]*)?|\.envrc|\.dev\.vars"
    r"|(?!(?:[^/]*\.)?(?:process|meta|os|deno|bun|rails|self|app|example|sample|template|defaults?)\.env$)[^/]+\.env)"
)
_IS_DOTENV = re.compile(_DOTENV)
_NAME = re.compile(
    rf"{_DOTENV}"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_*-][\w*-]*|\.(?:bak|old))?|ssh_host_\w+_key"
    r"|(?:.*(?:key|priv).*|(?!.*(?:cert|chain|bundle|csr|crl|dhparam|root|(?<![a-z])ca(?![a-z]))).+)(?<!pub)\.pem"
    r"|.+\.(?:key|p12|pfx|p8|jks|keystore|ppk|kdbx|tfstate(?:\.backup)?)"
    r"|[._]netrc|\.(?:pgpass|git-credentials|pypirc|htpasswd|vault-token|vault_pass(?:\.txt)?|my\.cnf|s3cfg|secrets?)"
    r"|\.?(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|tfvars)"
    r"|(?:client_secret|service[_-]?account)[^/]*\.json|api[_-]?keys?\.txt|\.(?:bash|zsh|psql|mysql)_history"
)
_PUBLIC = re.compile(r"(?:^|[^a-z])pub(?:lic|key)|\.pub$|^(?:known_hosts|authorized_keys|config$)")
_FOLDER = re.compile(
    r"/(?:\.(?:ssh|secrets|aws|gnupg|azure|password-store|mozilla)|\.config/(?:gcloud|op|google-chrome|chromium)"
    r"|\.local/share/keyrings|library/keychains|run/secrets|etc/ssl/private)(?:/|$)"
)
_PATH = re.compile(
    r"/(?:\.kube(?:/config|/\*)?|\.docker/config\.json|\.config/(?:gh(?:/hosts\.yml)?|hub|rclone/rclone\.conf)"
    r"|\.config/git/credentials|\.(?:cargo|gem)/credentials|\.codex/auth\.json|\.(?:cache/)?huggingface/token"
    r"|\.terraform\.d/credentials\.tfrc\.json|etc/(?:g?shadow-?|master\.passwd))$"
    r"|/secrets/[^/]+\.txt$"
    r"|/(?:root|(?:home|users)/[^/]+)/\.(?:npmrc|claude\.json)$|/proc/[^/]+/(?:task/[^/]+/)?(?:environ|mem)$"
)
# These two cheap tests rule out most ordinary paths.
_SOURCE = (".py", ".ts", ".tsx", ".js", ".jsx", ".md", ".go", ".rs", ".java", ".c", ".h", ".cpp", ".rb", ".html")
_HINT = re.compile(r"/(?:\.|etc/|proc/|run/|library/|secrets/)")

FOLDERS_IN_HOME = (".config", ".docker", ".cargo", ".m2", ".local/share", "Library")
SECRETS_IN_HOME = (".npmrc", ".claude.json")


def is_secret_file(path: str) -> bool:
    """Whether `path` names a file of secrets, or a folder of them. Templates such as `.env.example` do not."""
    path = "/" + path.lower()
    if path.endswith(_SOURCE) and not _HINT.search(path):
        return False
    name = path[path.rfind("/") + 1 :]
    if len(name) > 255:
        return False
    if _NAME.fullmatch(name):
        return name.startswith(".env") or not _PUBLIC.search(name)
    if not _HINT.search(path):
        return False
    return _PATH.search(path) is not None or (_FOLDER.search(path) is not None and not _PUBLIC.search(name))


def is_dotenv(path: str) -> bool:
    """Whether `path` names a file of variables, which a shell may load without showing them."""
    return _IS_DOTENV.fullmatch(path.rpartition("/")[2].lower()[:255]) is not None
