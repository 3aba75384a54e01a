/* Blocks of bytes on a blocking stream socket between two processes of one host, each with its size
 * in front. */
#pragma once

#include <stddef.h>

/* Returns 0 or -errno. Raises no SIGPIPE. */
int frame_send(int fd, const void *bytes, size_t size);

/* The caller frees the bytes after a success. Returns 0, -ECONNRESET at the end of the stream,
 * -ETIMEDOUT after the socket's receive timeout, or another -errno. */
int frame_receive(int fd, void **bytes, size_t *size);
