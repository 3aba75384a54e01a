/* The file in which a collector keeps the messages of a run until it is stored for good. A message
 * is written before it is acknowledged, so a successor that replays the file knows all that the
 * collector knew. The collector holds an flock on it. */
#pragma once

#include "common/wire/spool.h"

/* The file's suffix tells which it is. */
enum journal_state {
    JOURNAL_OPEN,   /* the run has not been stored */
    JOURNAL_PAUSED, /* stored incomplete when it fell silent or its collector stopped */
    JOURNAL_CLOSED, /* stored incomplete when its launcher closed it */
    JOURNAL_STATE_COUNT
};

struct journal {
    char *stem; /* its path without the suffix */
    int fd;     /* -1 without a file */
    enum journal_state state;
    off_t size, compact_size;
    bool is_behind;    /* a write failed, so the file lacks something */
    uint64_t retry_ns; /* monotonic; it wants no rewrite before */
};

/* Returns 0 or -ENOMEM. Either way the caller calls journal_close. */
int journal_init(struct journal *journal, const char *results_dir, uint64_t run_id);

/* Takes the run's file if it has one in a state up to `latest`. Returns 0, -ENOENT, -EWOULDBLOCK if
 * another collector has it, -EALREADY if it is in a later state, or another -errno. */
int journal_take(struct journal *journal, enum journal_state latest);

/* Returns what spool_read does, but cuts off a torn end. A damaged file is kept under another name,
 * and the journal is then behind. */
int journal_replay(struct journal *journal, spool_visitor *visit, void *context);

void journal_append(struct journal *journal, const struct message *message);

/* For a message that the run can do without: a failure does not leave the journal behind. */
void journal_append_if_room(struct journal *journal, const struct message *message);

/* Whether the file is missing, behind, or mostly holds totals that later ones have replaced. */
bool journal_wants_rewrite(const struct journal *journal);

typedef void journal_filler(struct journal *journal, const void *context);

/* Replaces the file with one that `fill` appends to. Returns 0, or -errno with the old one kept. */
int journal_rewrite(struct journal *journal, journal_filler *fill, const void *context);

/* As journal_rewrite, but now, and in this host's fallback folder if the results folder is full. */
void journal_rescue(struct journal *journal, journal_filler *fill, const void *context);

void journal_set_state(struct journal *journal, enum journal_state state);
void journal_remove(struct journal *journal);
void journal_close(struct journal *journal);

/* Removes the journals of runs that were stored over a month ago, and the files that killed
 * writers left half written as long ago. */
void journals_prune(const char *results_dir);
