/* Accepts a receipt whose order, amounts and summary are right. It reads a line for each case, and answers with one.
   It counts on one field a line in a receipt, as the demo has, and on a path with no character that JSON escapes. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>

/* What is wrong with a receipt, or NULL. */
static const char *problem(FILE *file) {
    char line[256], key[16];
    long long value, entries = 0, latest = 0, sum = 0, count = -1, total = -1;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, " \"%15[a-z]\": %lld", key, &value) != 2) continue;
        if (!strcmp(key, "seq")) {
            if (value != ++entries) return "an entry is out of order";
        } else if (!strcmp(key, "time")) {
            if (value < latest) return "an entry goes back in time";
            latest = value;
        } else if (!strcmp(key, "cents")) {
            if (value <= 0) return "an amount is not positive";
            sum += value;
        } else if (!strcmp(key, "count")) {
            count = value;
        } else if (!strcmp(key, "total")) {
            total = value;
        }
    }
    return entries > 0 && count == entries && total == sum ? NULL : "the summary does not match the entries";
}

int main(void) {
    char *line = NULL, id[64], path[4096];
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        const char *field = strstr(line, "\"id\":");
        if (!field || sscanf(field, "\"id\": \"%63[^\"]", id) != 1) return 2;
        field = strstr(line, "\"path\":");
        if (!field || sscanf(field, "\"path\": \"%4095[^\"]", path) != 1) return 2;
        FILE *file = fopen(path, "r");
        if (!file) return 2;
        const char *why = problem(file);
        fclose(file);
        if (why) printf("{\"id\": \"%s\", \"accept\": false, \"message\": \"%s\"}\n", id, why);
        else printf("{\"id\": \"%s\", \"accept\": true}\n", id);
        fflush(stdout); /* Or the answer would wait in the buffer until the case timed out. */
    }
    return 0;
}
