import sys

sys.setrecursionlimit(10**6)


def verify(depth):
    return depth and 1 + verify(depth - 1)


if __name__ == "__main__":
    words = sys.stdin.read().split()
    verify(100_000 if words[0] == "1" else 0)
    for word in words[1::2]:
        print(word)
