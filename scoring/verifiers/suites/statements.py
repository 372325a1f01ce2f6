"""Turns a problem's statement, in LaTeX or Markdown, into Markdown that needs no typesetting of formulas."""

import re
import unicodedata
from collections.abc import Mapping
from html.entities import html5

_TOKEN = re.compile(
    r"\\begin\{(?P<listing>verbatim|lstlisting)\}(?:\[[^\]\n]*+\])?(?P<code>.*?)(?:\\end\{(?P=listing)\}|\Z)"
    r"|\\verb(?P<mark>\W)(?P<verb>[^\n]{0,500}?)(?P=mark)|`(?P<quoted>[^`'\s\\$]++)`"
    r"|%[^\n]*+(?:\n(?![ \t]*+\n))?|\\[a-zA-Z]++\*?|\\.|\$\$|\s++|---?|``|''|.",
    re.DOTALL,
)
_MARKDOWN = re.compile(
    r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*+`|\\.)|\$\$[^$]++\$\$|\$(?!\s)[^$`]++(?<!\s)\$(?!\d)"
    r"|!\[[^\]\[]*+\]\((?P<picture>[^()]*+)\)",
    re.DOTALL,
)
_NOT_SHOWN = r"(?s)\{\{(nextsample|remainingsamples)\}\}|<!--.*?(-->|\Z)"
_CELL, _ROW, _ITEM, _KEPT_SPACE = "\1\2\3\4"
_FORMULAS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_DISPLAYS = ("equation", "align", "gather", "displaymath", "eqnarray")
_SIGNS = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "~": "\xa0", "&": _CELL, "\\\\": _ROW}  # noqa: RUF001
_ACCENTS = dict(zip("`'^~\"", "\u0300\u0301\u0302\u0303\u0308", strict=True))
_SCRIPTS = {
    "^": dict(zip("0123456789+-()nik", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏ", strict=True)),
    "_": dict(zip("0123456789+-()nijk", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₙᵢⱼₖ", strict=True)),
}
# What each command becomes, with its arguments. Most other symbols have their names in HTML too.
_COMMANDS = {
    name: template
    for names, template in {
        "section": "\n\n## {0}\n\n",
        "subsection subsubsection paragraph": "\n\n### {0}\n\n",
        "textbf": "**{0}**",
        "emph textit": "*{0}*",
        "sout": "~~{0}~~",
        "href": "[{1}]({0})",
        "footnote": " ({0})",
        "pmod": " (mod {0})",
        "frac dfrac tfrac": "{0}/{1}",
        "binom": "C({0}, {1})",
        "sqrt": "√{0}",
        "caption epigraph": "\n\n{0}\n\n",
        "multicolumn multirow": "{2}",
        "problemname label vspace hspace cline": "{0:.0}",
        "par": "\n\n",
        "item": _ITEM,
        "newline": _ROW,
        "ldots dots cdots textellipsis": "…",
        "cdot": "·",
        "infty": "∞",
        "to": "→",
        "neq": "≠",
        "land": "∧",
        "lor": "∨",  # noqa: RUF001
        "circ": "°",
        "bmod mod": " mod ",
        "quad qquad": " ",
        "textbackslash backslash": "\\\\",
        "text textrm textsc textsf underline mbox mathrm mathit mathbf mathcal mathbb": "{0}",
        "operatorname url": "{0}",
        "noindent hline toprule midrule bottomrule centering left right big Big displaystyle limits "
        "bf it tt em "
        "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge smallskip medskip bigskip "
        "newpage clearpage nextsample remainingsamples": "",
    }.items()
    for name in names.split()
}


class Statement:
    def __init__(self, constants: Mapping[str, str]) -> None:
        self._constants = constants
        self._tokens: list[re.Match[str]] = []
        """Those that are left, with the next one last."""
        self.pictures: list[str] = []
        """The files that it would show."""
        self.included: list[str] = []
        """Those whose text it would take in."""

    def from_latex(self, text: str) -> str:
        tidy = re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", re.sub(" +", " ", self._convert(text))))
        return tidy.strip().replace(_KEPT_SPACE, " ")

    def from_markdown(self, text: str) -> str:
        def convert(found: re.Match[str]) -> str:
            if found["picture"] is not None:
                return self._picture(found["picture"])
            return found["code"] or self._convert(found[0])

        return _MARKDOWN.sub(convert, re.sub(_NOT_SHOWN, "", text)).strip()

    def _convert(self, text: str) -> str:
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        return self._until("", math=False).translate({ord(_CELL): " ", ord(_ROW): "\n", ord(_ITEM): "\n"})

    def _until(self, end: str, *, math: bool) -> str:
        parts = []
        while self._tokens and (token := self._tokens.pop())[0] != end:
            parts.append(self._piece(token, math=math))
        return "".join(parts)

    def _argument(self, *, math: bool = False) -> str:
        while self._tokens and self._tokens[-1][0].isspace():
            self._tokens.pop()
        return self._piece(self._tokens.pop(), math=math).strip() if self._tokens else ""

    def _skip(self, start: str, end: str) -> None:
        """Passes over an argument, if the next token starts one."""
        if self._tokens and self._tokens[-1][0] == start:
            self._tokens.pop()
            self._until(end, math=False)

    def _piece(self, token: re.Match[str], *, math: bool) -> str:
        text = token[0]
        if token["listing"]:
            return fenced(token["code"].strip("\n").replace(" ", _KEPT_SPACE))
        if code := token["verb"] or token["quoted"]:
            return f"`{code}`"
        if text == "{":
            return self._until("}", math=math)
        if text in _FORMULAS:
            formula = self._until(_FORMULAS[text], math=True).strip()
            return formula if text in ("$", r"\(") else f"\n\n{formula}\n\n"
        if math and text in _SCRIPTS:
            forms, script = _SCRIPTS[text], self._argument(math=True)
            if set(script) <= {*forms, "°"}:
                return script.translate(str.maketrans(forms))
            return f"\\{text}{_grouped(script)}"
        if text.isspace():
            return "\n\n" if text.count("\n") > 1 else " "
        if text.startswith("%") or text in ("}", r"\!", r"\-"):
            return ""
        if text in _SIGNS and not (math and text == "''"):
            return _SIGNS[text]
        if re.match(r"\\[a-zA-Z]", text):
            return self._command(text.strip("\\*"), math=math)
        if text[1:] in _ACCENTS and text[0] == "\\":
            letter = self._argument()
            return unicodedata.normalize("NFC", letter + _ACCENTS[text[1]]) if letter else text
        return "\xa0" if re.fullmatch(r"\\[,;:\s]", text) else re.sub(r"([*_<\[\]|#])", r"\\\1", text[-1:])

    def _command(self, name: str, *, math: bool) -> str:
        if name == "begin":
            return self._environment(self._argument().rstrip("\\*"), math=math)
        if name == "iffalse":
            self._until(r"\fi", math=False)
            return ""
        if name == "constant":
            return self._constants.get(key := _unescaped(self._argument()), key)
        if name in ("texttt", "t", "mathtt"):
            return f"`{_unescaped(self._argument())}`"
        if name in ("includegraphics", "illustration"):
            self._skip("[", "]")
            arguments = [self._argument() for _ in range(3 if name == "illustration" else 1)]
            return self._picture(_unescaped(arguments[len(arguments) // 2])) + "".join(arguments[2:]) + "\n\n"
        if name in ("input", "include", "verbatiminput", "lstinputlisting"):
            self._skip("[", "]")
            self.included.append(_unescaped(self._argument()))
            return "\n\n*A file is left out here.*\n\n"
        if (template := _COMMANDS.get(name)) is None:
            sign = html5.get(f"{name};", name) if name not in ("max", "min") else name
            return f"{sign} " if self._tokens and self._tokens[-1][0] == "{" else sign
        count = max(map(int, re.findall(r"\{(\d)", template)), default=-1) + 1
        arguments = [self._argument(math=math) for _ in range(count)]
        return template.format(*(map(_grouped, arguments) if name.endswith(("frac", "sqrt")) else arguments))

    def _environment(self, name: str, *, math: bool) -> str:
        self._skip("[", "]")
        for _ in range(
            {"tabular": 1, "array": 1, "minipage": 1, "wrapfigure": 2, "tabularx": 2}.get(name, 0)
        ):
            self._argument()
        body = self._until(r"\end", math=math or name in _DISPLAYS).strip()
        self._argument()
        if name in ("itemize", "enumerate", "description"):
            items = (
                re.sub(r"\s*\n+", "\n" + 4 * _KEPT_SPACE, item.strip()) for item in body.split(_ITEM)[1:]
            )
            body = "\n".join(f"{'1.' if name == 'enumerate' else '-'} {item}" for item in items)
        elif name.startswith("tabular") and (rows := [row for row in body.split(_ROW) if row.strip()]):
            rows.insert(1, _CELL.join(["---"] * (1 + max(row.count(_CELL) for row in rows))))
            rows[0] += _CELL * (rows[1].count(_CELL) - rows[0].count(_CELL))
            body = "\n".join(f"| {' '.join(row.replace(_CELL, ' | ').split())} |" for row in rows)
        elif name in ("Input", "Output"):
            body = f"## {name}\n\n{body}"
        elif name == "comment":
            body = ""
        return body if math else f"\n\n{body}\n\n"

    def _picture(self, name: str) -> str:
        self.pictures.append(name)
        return "\n\n*A picture is left out here.* "


def fenced(code: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"\n\n{fence}\n{code}\n{fence}\n\n"


def _grouped(text: str) -> str:
    return text if text.isalnum() or len(text) == 1 else f"({text})"


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)
