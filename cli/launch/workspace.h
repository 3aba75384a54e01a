/* The temporary folder of a command: a profile's ledgers and private collector's socket, or a
 * benchmark's program. */
#pragma once

/* A new folder that only this user can enter, for the caller to free; or NULL after logging. */
char *workspace_create(const char *command);

/* Removes the folder and all in it. */
void workspace_remove(const char *path);
