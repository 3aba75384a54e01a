/* The temporary folder of a command: a profile's ledgers and private collector's socket, or a
 * benchmark's program. */
#pragma once

/* A new folder that only this user can enter, for the caller to free; or NULL after logging. */
char *workspace_create_for(const char *command);

static inline char *workspace_create(void)
{
    return workspace_create_for("profile");
}

/* Removes the folder and the files in it. */
void workspace_remove(const char *path);
