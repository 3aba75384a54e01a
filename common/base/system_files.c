#include "common/base/system_files.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

FILE *open_formatted(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    return fopen(path, "re");
}

int read_first_line(FILE *file, char line[LINE_SIZE])
{
    if (!file)
        return -ENOENT;
    bool has_line = fgets(line, LINE_SIZE, file);
    fclose(file);
    if (!has_line)
        return -ENODATA;
    line[strcspn(line, "\n")] = '\0';
    return 0;
}

void cpu_list_parse(const char *text, struct cpu_list *list)
{
    memset(list, 0, sizeof(*list));
    while (isdigit((unsigned char)*text)) {
        char *end;
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        for (unsigned long cpu = first; cpu <= last && cpu < CPU_MAX; cpu++) {
            list->has[cpu] = true;
            list->count++;
        }
        text = end + (*end == ',');
    }
}
