"""The languages in which one source file is a submission, and how each is built and run."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    """The file is saved as `main` with the first of these."""
    tool: str
    """The command that a sandbox needs for it."""
    runtime: str
    """What `describe_platform` calls that."""
    build: str
    """A line of shell, in which `{file}` is the saved file."""
    run: str
    """`{main}` is Java's main class, and `{heap}` is the megabytes that the memory limit leaves for one."""
    settings: str = ""
    """Arguments of `env`, for both commands."""

    @property
    def summary(self) -> str:
        """The command that decides which programs it takes, less Java's settings for itself."""
        words = (self.build or self.run).format(file=f"main{self.extensions[0]}", heap="").split()
        return " ".join(word for word in words if not word.startswith("-J"))

    def versions(self, platforms: Iterable[str]) -> list[str]:
        """Those of its runtime that these lines of `describe_platform` name."""
        found = (re.search(rf"(?:with|,) ({re.escape(self.runtime)} [\d.]+)", each) for each in platforms)
        return sorted({match[1] for match in found if match})


# A sandbox gives the main thread a stack as large as the memory limit. Java and Node.js must be told.
LANGUAGES = (
    Language("Python", (".py",), "python3", "Python", "", "python3 {file}", "-u PYTHONUNBUFFERED"),
    Language("C", (".c",), "gcc", "gcc", "gcc -O2 -std=gnu17 -pthread -o main {file} -lm", "./main"),
    Language(
        "C++", (".cpp", ".cc", ".cxx"), "g++", "g++", "g++ -O2 -std=gnu++20 -pthread -o main {file}", "./main"
    ),
    Language(
        "Java",
        (".java",),
        "javac",
        "javac",
        "javac -J-Xmx{heap}m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -d . {file}",
        "java -Xmx{heap}m -Xss256m -XX:+UseSerialGC -XX:NewRatio=7 -XX:-UsePerfData -cp . {main}",
        "-u JAVA_TOOL_OPTIONS",
    ),
    Language(
        "JavaScript", (".js",), "node", "Node.js", "node --check {file}", "node --stack-size=262144 {file}"
    ),
    Language(
        "Rust",
        (".rs",),
        "rustc",
        "rustc",
        "rustc -O --edition 2021 -C strip=symbols -o main {file}",
        "./main",
    ),
    # Go starts threads and compilers by the number of cores, which may be above the limit on processes.
    Language("Go", (".go",), "go", "Go", "go build -buildmode=exe -o main {file}", "./main", "GOMAXPROCS=4"),
)


def language_of(file_name: str) -> Language | None:
    return next((each for each in LANGUAGES if file_name.lower().endswith(each.extensions)), None)
