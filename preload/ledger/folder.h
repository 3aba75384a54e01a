/* The folder in which a run's processes on this host keep their ledgers and their board: that of
 * carm profile where it can be reached, else one below /tmp or /dev/shm. Nothing here calls malloc,
 * and all of it may be called in a signal handler or the child of a vfork. */
#pragma once

#include "common/ledger/board.h"

#define OWN_FOLDER_PREFIX "run-"

enum folder_need { FOLDER_IF_IT_EXISTS, FOLDER_MADE_IF_NEEDED };

/* Finds the folder once, and returns its board; or NULL. A forked child keeps its parent's. */
struct board *folder_attach(enum folder_need need);

/* Empty until a folder is attached. */
const char *folder_path(void);

/* Whether carm profile will read the folder when its command has ended. */
bool folder_is_read_by_launcher(void);

enum { FOLDER_FILE_PATH_SIZE = 320 };

void folder_file_path(const char *name, char path[FOLDER_FILE_PATH_SIZE]);
