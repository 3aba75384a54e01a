/* A function's instructions, as objdump reads them. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/annotate/listing.h"
#include "cli/process/spawn.h"
#include "common/base/text.h"
#include "common/console/log.h"

enum { CONTEXT_BYTES = 40, INSTRUCTION_BYTES_MAX = 15 };

/* Returns its output, or NULL with errno set. */
static FILE *start_objdump(const struct hot_spots *spots, pid_t *child)
{
    char start[40], stop[40];
    char *const arguments[] = {
        "objdump", "--disassemble",     "--demangle", "--no-show-raw-insn", start, stop,
        "--",      (char *)spots->path, NULL
    };
    int ends[2];

    snprintf(start, sizeof(start), "--start-address=%" PRIu32, spots->items[0].address);
    snprintf(stop, sizeof(stop), "--stop-address=%" PRIu64,
             (uint64_t)spots->items[spots->count - 1].address + CONTEXT_BYTES +
                 INSTRUCTION_BYTES_MAX);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    *child = spawn(arguments, (const int[]){ -1, ends[1], -1 });
    close(ends[1]);
    FILE *output = *child > 0 ? fdopen(ends[0], "r") : NULL;
    if (!output)
        close(ends[0]);
    if (*child < 0)
        errno = -*child;
    return output;
}

static void print_instruction(FILE *file, const struct listing *listing,
                              const struct hot_spot *spot, uint32_t address, char *text)
{
    char loop[16], label[16];

    text[strcspn(text, "\n")] = '\0';
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    snprintf(label, sizeof(label), "%" PRIx32, address);
    snprintf(loop, sizeof(loop), "0x%" PRIx32, address);
    char *row =
        spot && *spot->line ? text_format("%-44s %s", text, text_base_name(spot->line)) : NULL;
    listing_print_row(file, listing, spot ? spot->share : 0, loop, label, row ?: text);
    free(row);
}

/* Returns whether there were any. */
static bool print_near_spots(FILE *file, const struct listing *listing, FILE *output)
{
    const struct hot_spot *next = listing->spots.items, *end = next + listing->spots.count;
    bool has_printed = false, has_skipped = false;
    char *line = NULL, *rest;
    size_t size = 0;

    while (getline(&line, &size, output) >= 0) {
        uint64_t address = strtoull(line, &rest, 16);
        const struct hot_spot *own = NULL;

        if (rest == line || !text_starts_with(rest, ":\t"))
            continue;
        while (next < end && next->address <= address)
            own = next++;
        if (!(next > listing->spots.items && address <= next[-1].address + CONTEXT_BYTES) &&
            !(next < end && address + CONTEXT_BYTES >= next->address)) {
            has_skipped = true;
            continue;
        }
        if (!has_printed)
            listing_print_heading(file, listing->spots.path);
        else if (has_skipped)
            listing_print_row(file, listing, 0, NULL, "...", "");
        print_instruction(file, listing, own, (uint32_t)address, rest + strlen(":\t"));
        has_printed = true;
        has_skipped = false;
    }
    free(line);
    return has_printed;
}

int listing_print_instructions(FILE *file, const struct listing *listing)
{
    pid_t child = 0;

    if (listing->spots.count == 0)
        return -ENODATA;
    FILE *output = start_objdump(&listing->spots, &child);
    if (!output) {
        int error = errno;

        log_error("cannot run objdump: %s", strerror(error));
        log_hint("install binutils, which has it");
        return -error;
    }
    listing_warn_if_changed(listing, listing->spots.path);
    bool has_printed = print_near_spots(file, listing, output);
    fclose(output);
    spawn_wait(child);
    return has_printed ? 0 : -ENODATA;
}
