/* Accepts a receipt whose order, amounts and summary are right. It counts on one field a line, as the demo has. */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file) return 2;

    char line[256], key[16];
    long long value, entries = 0, latest = 0, sum = 0, count = -1, total = -1;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, " \"%15[a-z]\": %lld", key, &value) != 2) continue;
        if (!strcmp(key, "seq")) {
            if (value != ++entries) return 1;
        } else if (!strcmp(key, "time")) {
            if (value < latest) return 1;
            latest = value;
        } else if (!strcmp(key, "cents")) {
            if (value <= 0) return 1;
            sum += value;
        } else if (!strcmp(key, "count")) {
            count = value;
        } else if (!strcmp(key, "total")) {
            total = value;
        }
    }
    return !(entries > 0 && count == entries && total == sum);
}
