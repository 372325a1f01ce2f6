#include <math.h>
#include <stdio.h>

static int deep(int n) { volatile char frame[200] = {1}; return n ? deep(n - 1) + frame[0] : 0; }

int main(void) {
    char word[200];
    int n;
    if (scanf("%d", &n) != 1 || (n == 1 && deep(100000) != 100000) || cbrt(n) < 1) return 1;
    for (int i = 0; i < n && scanf("%199s", word) == 1; i++)
        if (i % 2 == 0) puts(word);
}
