/* Gives a run's code rows their places, in three steps, of which the slow one does not touch the
 * run. It remembers what it has looked up, so the steps can be repeated while the run goes on. It
 * borrows the names of the run's rows. Not thread-safe. */
#pragma once

#include "common/run/outcome.h"
#include "daemon/collector/symbols/lookup.h"

/* Zeroed at the start. */
struct place_finder {
    struct code_file **files;
    size_t file_count;
    void *file_index, *site_index; /* tsearch trees */
};

/* Notes the run's sites, and how often each was sampled. Returns 0 or -ENOMEM. */
int places_note_sites(struct place_finder *finder, const struct run *run);

/* Looks up the functions that were sampled often enough to make a point. What a file does not give
 * up is named by its address. Returns 0 or -ENOMEM. */
int places_look_up(struct place_finder *finder, struct lookup_process *process);

/* Gives the rows the places that have been looked up. Returns 0 or -ENOMEM. */
int places_assign(const struct place_finder *finder, struct run *run);

/* Adds a warning for each file that has cost the run names or lines. */
void places_warn(const struct place_finder *finder, const struct run *run,
                 struct warnings *warnings);

/* What is worth asking of a site's file, after what has failed so far. */
enum readable_parts { READS_NOTHING, READS_NAMES, READS_ALL };
enum readable_parts places_readable_parts(const struct place_finder *finder,
                                          const struct site *site);

/* As module+offset. The caller frees it; NULL when out of memory. */
char *places_name_by_address(const struct site *site);

/* Makes a symbol's name the one that a program calls it by. */
void places_tidy_name(char *function);

void place_finder_clear(struct place_finder *finder);
