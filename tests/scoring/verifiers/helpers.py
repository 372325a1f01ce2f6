import json
import shutil
import subprocess
import sys

from tests.support import need


def system_tool(name):
    """One that a sandbox can use too."""
    path = shutil.which(name, path="/usr/bin")
    need(path, f"{name} is not installed in /usr/bin")
    return path


def verdict(valid, accepted):
    return ("passed" if accepted else "false_alarm") if valid else ("missed" if accepted else "caught")


def minrank_score(*arguments):
    """The exit code, the output, parsed if it is JSON, and standard error."""
    argv = [sys.executable, "-m", "leaderboard", "score", *map(str, arguments)]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout) if done.stdout[:1] == "{" else done.stdout, done.stderr
