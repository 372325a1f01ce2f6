#!/usr/bin/env python
"""Django's management commands, as `minrank manage` runs them."""

import sys

from leaderboard.cli.site import manage

if __name__ == "__main__":
    manage(sys.argv[1:])
