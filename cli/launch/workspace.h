/* The temporary folder of a run: its ledgers, and the socket of a private collector. */
#pragma once

/* A new folder that only this user can enter, for the caller to free; or NULL after logging. */
char *workspace_create(void);

/* Removes the folder and the files in it. */
void workspace_remove(const char *path);
