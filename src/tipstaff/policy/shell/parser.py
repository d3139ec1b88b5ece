"""Parses bash. It is lenient: where bash would stop at a syntax error, the commands around it are still read."""

import re

from tipstaff.policy.shell import syntax as s
from tipstaff.policy.shell.words import WordReader

MAX_CHARACTERS = 1 << 20

_END = r"(?=[ \t\n|&;()<>]|\Z)"
_BLANK = re.compile(r"(?:[ \t]+|\\\n|#[^\n]*)*+")
# Most words are bare, or quoted as a whole with nothing to expand.
_PLAIN = re.compile(
    r"""[ \t]*+(?:([^ \t\n|&;()<>'"\\$`*?\[{~#]++)|'([^']*+)'|"([^"\\$`]*+)")(?=[ \t\n|&;)]|\Z)""",
)
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc|\{|\}|!|\[\["
    rf"|time(?: -p)?(?=[ \t]+(?:[({{!]|for |while |if |case |cd |pushd ))){_END}|;;&?|;&|[()]"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^\]\s$`]*\])?(\+?)=", re.ASCII)
_REDIRECT = re.compile(r"(\d*|\{\w+\})(&>>?|<<<|<<-?|<>|<&|>&|>>|>\||[<>](?!\())", re.ASCII)
_FUNCTION = re.compile(r"([\w:.-]+)[ \t]*\([ \t]*\)")
_FUNCTION_NAME = re.compile(r"[ \t]*([\w:.-]*)(?:[ \t]*\([ \t]*\))?")
_IN = re.compile(f"in{_END}")
_DECLARES = ("export", "local", "declare", "typeset", "readonly")


def parse(text: str) -> s.Node:
    if len(text) > MAX_CHARACTERS:
        raise s.UnreadableError(f"it is longer than {MAX_CHARACTERS:,} characters")
    return _Parser(text).script()


class _Parser(WordReader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self._heredocs: list[tuple[s.Redirect, bool]] = []
        self._closer = ""
        self._parentheses = 0

    def commands(self, *closers: str) -> s.Node:
        self.descend()
        inside = ")" in closers
        self._parentheses += inside
        # A line break inside `$(…)` does not start the body of a heredoc that was opened before it.
        waiting = self._heredocs
        if inside:
            self._heredocs = []
        items: list[s.Node] = []
        closer = ""
        while self._skip_lines():
            keyword = _KEYWORD.match(self.text, self.at)
            if keyword and keyword[0] in closers:
                closer, self.at = keyword[0], keyword.end()
                break
            if self.text[self.at] in ";|)" or (self.text[self.at] == "&" and not self._ahead("&>")):
                self.at += 1
                continue
            node = self._chain()
            items.append(s.Subshell(node) if self._ahead("&") else node)
        if inside:
            self._heredocs = waiting + self._heredocs
        self._closer = closer
        self._parentheses -= inside
        self.depth -= 1
        return items[0] if len(items) == 1 else s.Block(items)

    def _ahead(self, token: str) -> bool:
        return self.text.startswith(token, self.at)

    def _skip(self) -> str:
        """Passes blanks and comments, and gives the next character."""
        self.count()
        char = self.text[self.at : self.at + 1]
        if char and char in " \t\\#" and (blank := _BLANK.match(self.text, self.at)):
            self.at = blank.end()
            return self.text[self.at : self.at + 1]
        return char

    def _skip_lines(self) -> str:
        while (char := self._skip()) == "\n":
            self.at += 1
            for redirect, expands in self._heredocs:
                body = self._heredoc(str(redirect.word), redirect.operator == "<<-", expands)
                redirect.word = self.template(body) if expands else body
            self._heredocs.clear()
        return char

    def _heredoc(self, delimiter: str, tabs: bool, expands: bool) -> str:
        text, start = self.text, self.at
        # An ordinary pattern would be compiled anew for each delimiter, which costs more than the search.
        found = text.find(delimiter or "\n", start)
        while found >= 0:
            line = text.rfind("\n", 0, found) + 1
            end = stop if (stop := text.find("\n", found)) >= 0 else len(text)
            indent, rest = text[line:found], text[found + len(delimiter) : end]
            if not (indent.strip("\t") if tabs else indent) and (not rest or (self._parentheses and rest[0] == ")")):
                body, self.at = text[start:line], found + len(delimiter) + (not rest)
                break
            found = text.find(delimiter or "\n", end + 1)
        else:
            body, self.at = text[start:], len(text)
        if expands and "\\\n" in body and delimiter in body.replace("\\\n", "").split("\n"):
            raise s.UnreadableError("the end of a heredoc is split over two lines")
        return re.sub(r"(?m)^\t+", "", body) if tabs else body

    def _chain(self) -> s.Node:
        first = self._pipeline()
        rest = []
        while (operator := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            self._skip_lines()
            rest.append((operator, self._pipeline()))
        return s.Chain(first, rest) if rest else first

    def _pipeline(self) -> s.Node:
        stages = [self._command()]
        while self._skip() == "|" and not self._ahead("||"):
            self.at += 2 if self._ahead("|&") else 1
            self._skip_lines()
            stages.append(self._command())
        return s.Pipeline(stages) if len(stages) > 1 else stages[0]

    def _command(self) -> s.Node:
        if keyword := _KEYWORD.match(self.text, self.at):
            node = self._compound(keyword)
        elif function := _FUNCTION.match(self.text, self.at):
            node = self._function(function)
        else:
            return self._simple()
        redirects = []
        while self._skip() and (redirect := _REDIRECT.match(self.text, self.at)):
            redirects.append(self._redirect(redirect))
        return s.Redirected(node, redirects) if redirects else node

    def _nested_command(self) -> s.Node:
        self.descend()
        self._skip_lines()
        node = self._command()
        self.depth -= 1
        return node

    def _function(self, name: re.Match[str]) -> s.Node:
        self.at = name.end()
        return s.Function(name[1], self._nested_command())

    def _compound(self, keyword: re.Match[str]) -> s.Node:
        if self._ahead("((") and (inner := self.arithmetic()) is not None:
            return s.Test([inner])
        if keyword[0][0] in ");":
            return s.Block([])
        self.at = keyword.end()
        match keyword[0]:
            case "(":
                return s.Subshell(self.commands(")"))
            case "{":
                return self.commands("}")
            case "if":
                return self._if()
            case "while":
                return s.While(self.commands("do"), self.commands("done"))
            case "until":
                return s.While(s.Negation(self.commands("do")), self.commands("done"))
            case "for" | "select":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return s.Test(self._words(until="]]", passing="\n()<>&|"))
            case "!":
                return s.Negation(self._nested_command())
            case "function" if name := _FUNCTION_NAME.match(self.text, self.at):
                return self._function(name)
        return self._nested_command()

    def _if(self) -> s.Node:
        arms: list[tuple[s.Node, s.Node]] = []
        while not arms or self._closer == "elif":
            arms.append((self.commands("then"), self.commands("elif", "else", "fi")))
        return s.Branch(arms, self.commands("fi") if self._closer == "else" else s.Block([]))

    def _for(self) -> s.Node:
        self._skip()
        if self._ahead("((") and (inner := self.arithmetic()) is not None:
            counter = _ASSIGNMENT.match(inner.strip()) if isinstance(inner, str) else None
            name, words = counter[1] if counter else "", list[s.Word]([[s.Arithmetic(inner)]])
        else:
            name, words = str(self.word()), [[s.Parameter("@", True)]]
            if self._skip_lines() and _IN.match(self.text, self.at):
                self.at += 2
                words = self._words()
        self.at += self._skip() == ";"
        if self._skip_lines() == "{":
            return s.For(name, words, self._nested_command())
        return s.For(name, words, s.Block([self.commands("do"), self.commands("done")]))

    def _case(self) -> s.Node:
        subject = self._words(until="in", passing="\n")
        arms: list[tuple[s.Node, s.Node]] = []
        while self._skip_lines() and not self._ahead("esac"):
            patterns = s.Test(self._words(passing="(|"))
            self.at += 1
            arms.append((patterns, self.commands(";;", ";&", ";;&", "esac")))
            if self._closer == "esac":
                break
        else:
            self.at += len("esac")
        return s.Block([s.Test(subject), s.Branch(arms, s.Block([]))])

    def _words(self, until: str | None = None, passing: str = "") -> list[s.Word]:
        words = []
        while char := self._skip():
            start = self.at
            word = self.word()
            if self.at > start:
                if self.text[start : self.at] == until:
                    break
                words.append(word)
            elif char in passing:
                self.at += 1
            else:
                break
        return words

    def _simple(self) -> s.Simple:
        node = s.Simple([], [], [])
        text, words = self.text, node.words
        assigning = True
        while True:
            while (plain := _PLAIN.match(text, self.at)) and not (assigning and "=" in plain[0]):
                words.append(plain[plain.lastindex or 0])
                assigning = assigning and words[0] in _DECLARES
                self.at = plain.end()
            char = self._skip()
            if redirect := _REDIRECT.match(text, self.at):
                node.redirects.append(self._redirect(redirect))
            elif not char or char in "\n|&;()":
                self.count(len(words))
                return node
            elif assigning and (assignment := _ASSIGNMENT.match(text, self.at)):
                node.assignments.append(self._assignment(assignment))
            else:
                words.append(self.word())
                assigning = words[0] in _DECLARES

    def _assignment(self, head: re.Match[str]) -> s.Assignment:
        self.at = head.end()
        if not self._ahead("("):
            return s.Assignment(head[1], [self.word()], bool(head[2]), bool(head[2] or head[3]))
        self.at += 1
        self.descend()
        values = self._words(passing="\n")
        self.depth -= 1
        self.at += self._ahead(")")
        return s.Assignment(head[1], values, True, bool(head[3]))

    def _redirect(self, head: re.Match[str]) -> s.Redirect:
        self.at = head.end()
        self._skip()
        start = self.at
        redirect = s.Redirect(head[1], head[2], self.word())
        if head[2] in ("<<", "<<-"):
            spelled = self.text[start : self.at].replace("\\\n", "")
            bare = re.sub(r"""\$(?=['"])|['"\\]""", "", spelled)
            if not isinstance(redirect.word, str):
                redirect.word = bare
            self._heredocs.append((redirect, bare == spelled))
        return redirect
