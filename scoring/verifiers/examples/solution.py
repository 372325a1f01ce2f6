"""A start for an exercise. It only repeats the words of its input, until you write the rest."""

import sys

if __name__ == "__main__":
    words = sys.stdin.read().split()
    print(*words)
