/* Opens the ledgers and the board in a host's folder from outside their processes. */
#pragma once

#include "common/ledger/board.h"
#include "common/ledger/reader.h"

/* Maps the ledger at `name` in the folder, or looks again at one that is in `mapped`, and finds
 * out how its process is. `mapped` is zeroed at first; `board` may be NULL.
 * Returns 0; -EAGAIN while the process is still making the file; or another -errno. */
int ledger_file_look(int folder, const char *name, const struct board *board,
                     struct mapped_ledger *mapped);

/* Unmaps it. A zeroed one is fine. */
void ledger_file_close(struct mapped_ledger *mapped);

/* NULL if the folder has none. */
struct board *board_file_open(int folder);
void board_file_close(struct board *board);

/* Whether a process holds an flock on the file. */
bool file_is_held(int folder, const char *name);
