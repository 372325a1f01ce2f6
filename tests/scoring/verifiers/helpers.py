import shutil

from tests.support import need


def system_tool(name):
    """One that a sandbox can use too."""
    path = shutil.which(name, path="/usr/bin")
    need(path, f"{name} is not installed in /usr/bin")
    return path


def verdict(valid, accepted):
    return ("passed" if accepted else "false_alarm") if valid else ("missed" if accepted else "caught")
