/* Finds carm's other parts, which lie at the same relative paths when built and when installed. */
#pragma once

/* The readable file at `relative_path` below the folder that holds bin/carm, for the caller to
 * free. NULL after logging the cause and the remedy. */
char *installation_find(const char *relative_path);
