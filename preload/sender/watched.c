#include "preload/sender/watched.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "common/base/array.h"
#include "common/base/futex.h"
#include "common/base/text.h"

#define SENT_SUFFIX ".sent"

static bool is_new_ledger(const struct watched *watched, const char *name)
{
    if (!text_starts_with(name, LEDGER_FILE_PREFIX) || strchr(name, '.') ||
        strlen(name) >= sizeof(watched->ledgers->name))
        return false;
    for (size_t i = 0; i < watched->count; i++) {
        if (strcmp(watched->ledgers[i].name, name) == 0)
            return false;
    }
    return true;
}

/* One that cannot be taken in now is tried again at the next look. */
static void add_new_ledgers(struct watched *watched)
{
    DIR *folder = opendir(".");

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct watched_ledger ledger = { .ended_ns = 0 };

        if (!is_new_ledger(watched, entry->d_name))
            continue;
        text_copy(ledger.name, sizeof(ledger.name), entry->d_name);
        if (ledger_file_look(watched->folder, ledger.name, watched->board, &ledger.mapped) != 0 ||
            ARRAY_APPEND(watched->ledgers, watched->count, ledger) != 0)
            ledger_file_close(&ledger.mapped);
    }
    closedir(folder);
}

/* Returns 0, or -ENOENT if its process has spooled it and removed the file. */
static int look_again(const struct watched *watched, struct watched_ledger *ledger)
{
    uint32_t known_signal = ledger->mapped.end_signal;
    int result = ledger_file_look(watched->folder, ledger->name, watched->board, &ledger->mapped);

    if (result == -ENOENT)
        return result;
    /* Without memory to map the rest of a ledger, the sender would wait for its end forever. */
    if (result == -ENOMEM && ledger->mapped.state == PROCESS_RUNNING &&
        !file_is_held(watched->folder, ledger->name))
        ledger->mapped.state = PROCESS_VANISHED;
    if (ledger->mapped.state != PROCESS_RUNNING && !ledger->ended_ns)
        ledger->ended_ns = monotonic_ns();
    if (ledger->mapped.end_signal != known_signal)
        ledger->end_is_in_round = ledger->end_is_confirmed = ledger->end_is_spooled = false;
    return 0;
}

void watched_look(struct watched *watched)
{
    add_new_ledgers(watched);
    watched->running = 0;
    watched->any_calls_exec = false;
    for (size_t i = watched->count; i-- > 0;) {
        struct watched_ledger *ledger = &watched->ledgers[i];

        if (!is_handed_over(ledger) && look_again(watched, ledger) != 0) {
            watched_drop(watched, ledger);
        } else if (!ledger->ended_ns) {
            watched->running++;
            watched->any_calls_exec |= ledger->mapped.header->ending == LEDGER_CALLS_EXEC;
        }
    }
}

void watched_hand_over(struct watched *watched, struct watched_ledger *ledger)
{
    char sent_name[sizeof(ledger->name) + sizeof(SENT_SUFFIX)];

    if (is_handed_over(ledger))
        return;
    snprintf(sent_name, sizeof(sent_name), "%s" SENT_SUFFIX, ledger->name);
    if (watched->keeps_files)
        renameat(watched->folder, ledger->name, watched->folder, sent_name);
    else
        unlinkat(watched->folder, ledger->name, 0);
    *ledger->name = '\0';
    ledger->mapped.header->is_handed_over = true;
    futex_wake(&ledger->mapped.header->is_handed_over);
}

void watched_drop(struct watched *watched, struct watched_ledger *ledger)
{
    ledger_file_close(&ledger->mapped);
    free(ledger->versions.entries);
    *ledger = watched->ledgers[--watched->count];
}
