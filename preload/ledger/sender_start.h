/* Starts the host's sender, which is this library run as a program. The calling process gets no
 * child and no SIGCHLD from it. Nothing here calls malloc once sender_prepare has run. */
#pragma once

#include <stdbool.h>

/* At load: finds the library's file and the loader's. */
void sender_prepare(void);

/* This library's path, as the loader has it. */
const char *runtime_library_path(void);

/* The folder must be attached. Returns 0 if a sender runs or is starting, else -errno. */
int sender_start_unless_running(void);

bool sender_is_running(void);
