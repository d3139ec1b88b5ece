"""Programs that download, upload and connect."""

import posixpath
import re
from collections.abc import Sequence

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program, named
from tipstaff.policy.programs.files import landings
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.programs.output import show_loaded
from tipstaff.policy.programs.unlisted import unlisted
from tipstaff.policy.shell.expand import LOADED_VALUE
from tipstaff.policy.trace import FETCHED

_CURL = Spec(
    "o|output= O|remote-name|remote-name-all output-dir~ T|upload-file= d|data|data-binary|data-ascii|json= data-raw= "
    "data-urlencode|url-query|variable= F|form= form-string= H|header= X|request= u|user= A|user-agent= e|referer= "
    "x|proxy|preproxy|socks4|socks5|socks5-hostname= m|max-time= connect-timeout= retry= retry-delay= "
    "w|write-out= b|cookie= c|cookie-jar> D|dump-header> K|config< E|cert= key@ cacert= netrc netrc-file@ url= "
    "resolve|connect-to= r|range= C|continue-at= trace> trace-ascii> stderr> unix-socket= "
    "max-redirs= proto= limit-rate= head"
)
_WGET = Spec(
    "O|output-document= P|directory-prefix~ o|a|output-file|append-output> i|input-file< post-file|body-file= "
    "post-data|body-data= header= U|user-agent= t|tries= T|timeout= method= user= password= e= w= l= A= R= spider"
)
_ARIA2 = Spec("o|out= d|dir~ i|input-file< x= s= k= j= header=")
_SSH = Spec("i@ F@ o= p= l= L= R= D= J= b= c= E> e= m= O= S= W= w=", ordered=True)
_SCP = Spec("i@ F@ o= P= J= c= l= S= b< r")
_RSYNC = Spec(
    "e|rsh! exclude= include= f|filter= exclude-from= files-from= log-file> port= chmod= chown= n|dry-run "
    "delete|del|delete-before|delete-after|delete-during|delete-excluded remove-source-files"
)
_NETCAT = Spec("e|exec|c|sh-exec= p= w= s= i= q= x= o>")
_REMOTE = re.compile(r"(?:[\w.-]+@)?[\w.\0-]+:|\w+://")
_LOCAL = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)")
_DATA_FILE = re.compile(r"(?:[\w.\[\]-]*=?[@<])\"?([^;\"]+)")


def _fetch(command: Command, urls: Sequence[str]) -> str:
    local = [re.sub(r"(?i)^file:(?://(?:localhost)?)?", "", url) for url in urls if url.lower().startswith("file:")]
    remote = [url for url in urls if not url.lower().startswith("file:")]
    return command.read(local) + "".join(command.reach(url) for url in remote or ([] if local else [UNKNOWN]))


def _file_name(url: str) -> str:
    name = posixpath.basename(url.partition("?")[0])
    return name if name and UNKNOWN not in name else "…"


def _curl(command: Command) -> str:
    options = command.options(_CURL)
    urls = options.operands + options.values("url")
    attached = [m[1] for value in options.values("d", "data-urlencode", "F", "H") if (m := _DATA_FILE.match(value))]
    sent = command.read([*attached, *options.values("T"), *(v for v in options.values("b") if "=" not in v)])
    if sent or options.has("d", "data-raw", "F") or UNKNOWN in "".join(command.args):
        command.send(sent)
    body = "".join(options.values("d", "data-raw", "data-urlencode", "F"))
    if LOADED_VALUE in body and not all(map(_LOCAL.match, urls)):
        show_loaded(command)
    for detour in [*options.values("x"), *([UNKNOWN] if options.has("resolve") else [])]:
        command.reach(detour)
    text = _fetch(command, urls)
    command.write([*options.values("o"), *(map(_file_name, urls) if options.has("O") else ())], text)
    return text


def _wget(command: Command) -> str:
    options = command.options(_WGET)
    if options.has("post-file", "post-data"):
        command.send(command.read(options.values("post-file")))
    text = _fetch(command, options.operands)
    if not options.has("spider"):
        command.write(options.values("O") or map(_file_name, options.operands), text)
    return text


def _client(command: Command) -> str:
    """A program that talks to a service, and may send it the files that it names."""
    text = unlisted(command)
    sent = [match[1] for word in command.args if " " not in word and (match := _DATA_FILE.match(word))]
    if "ftp" in command.name:
        sent += re.findall(r"\bm?put +(?:-\w+ +)?([^\s;]+)", " ".join([*command.args, command.stdin or ""]))
    command.send(command.read(sent) + text)
    command.reach()
    return text


def _httpie(command: Command) -> str:
    return _client(command) + FETCHED


def _aria2(command: Command) -> str:
    options = command.options(_ARIA2)
    text = _fetch(command, options.operands)
    command.write(options.values("o") or map(_file_name, options.operands), text)
    return text


def _ssh(command: Command) -> str:
    options = command.options(_SSH)
    for option in options.values("o"):
        if local := re.match(r"(?i)(?:proxy|local)command[ =](.+)", option):
            command.script(local[1])
    command.send()
    return command.reach(options.operands[0] if options.operands else UNKNOWN)


def _transfer(command: Command) -> None:
    """`scp` and `rsync`, where either end may be another machine."""
    options = command.options(_RSYNC if command.name == "rsync" else _SCP)
    *sources, target = options.operands or [""]
    if options.has("n") or not target:
        return
    local = [source for source in sources if not _REMOTE.match(source)]
    text = "".join(command.reach(source) for source in sources if source not in local)
    text += command.pack(local, options.values("exclude"))
    if options.has("remove-source-files"):
        command.delete(local, recursive=True)
    if _REMOTE.match(target):
        command.reach(target)
        command.send(text)
        return
    for source, landing in landings(command, [source.rpartition(":")[2] for source in sources], target):
        merged = source.endswith(("/", "/."))
        command.write([f"{target}/…" if merged else landing], text, recursive=True)
        if options.has("delete"):
            command.delete([f"{target}/*" if merged else landing], recursive=True)


def _netcat(command: Command) -> str:
    options = command.options(_NETCAT)
    if options.has("e") or any(word.lower().startswith(("exec:", "system:")) for word in command.args):
        command.hazard("download-run")
    files = [re.sub(r"(?i)^(?:g?open|file):|,.*", "", word) for word in options.operands if command.name == "socat"]
    command.send(command.read(path for path in files if ":" not in path))
    return command.reach(options.operands[0] if options.operands and not files else UNKNOWN)


def _cloud(command: Command) -> str:
    words = " ".join(command.args[:4])
    if re.search(r"\b(?:cp|sync|copy|mv|move|rsync|upload[\w-]*)\b", words):
        command.pack([word for word in command.args[1:-1] if word[:1] in "./" and word])
    if re.match(r"repo delete|api .*DELETE.* /?repos/[^/]+/[^/]+$", words):
        command.hazard("git-history")
    line = " ".join(command.args)
    if re.match(r"repo sync.*--force|api (?=.*/git/refs/).*\bforce=true", line):
        command.hazard("force-push")
    if re.match(r"api (?=.*/git/refs/).*DELETE", line):
        command.hazard("remote-branch-deleted")
    if re.search(r"configure (?:get \S*secret|export-credentials)|config view.*--raw", words) or (
        words.startswith("auth token") and not command.trace.substituting
    ):
        command.hazard("credential-shown")
    if "--" in command.args:
        # The rest runs on the other side.
        command.argv = command.argv[: command.argv.index("--")]
    return _client(command) and FETCHED


def _lookup(command: Command) -> str:
    command.send()
    return command.reach(next((word for word in reversed(command.args) if "." in word), UNKNOWN))


PROGRAMS: dict[str, Program] = {
    **named("wget wget2", _wget),
    **named("http https xh httpie fetch lynx w3m", _httpie),
    **named("sftp ftp lftp tftp mail mailx mutt sendmail swaks twine croc wormhole", _client),
    **named("gh glab aws gcloud gsutil az rclone s3cmd kubectl helm", _cloud),
    **named("scp rsync", _transfer),
    **named("nc ncat netcat socat telnet", _netcat),
    **named("ping dig nslookup host whois traceroute", _lookup),
    "aria2c": _aria2,
    "curl": _curl,
    "ssh": _ssh,
}
