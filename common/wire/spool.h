/* Files of wire messages: a process's spool file, and a collector's journal of a run. After the
 * magic, each message has its size and its checksum in front, as little-endian 32-bit numbers.
 * The writer needs libc alone. */
#pragma once

#include <inttypes.h>
#include <sys/types.h>

#include "common/files/layout.h"
#include "common/wire/message.h"

#define SPOOL_MAGIC "carm spool 1\n"

#define RUN_ID_FORMAT "%016" PRIx64

enum { SPOOL_MAGIC_SIZE = sizeof(SPOOL_MAGIC) - 1 };

/* The folder on this host for files that the results folder cannot take. */
void spool_fallback_folder(char *path, size_t size);

/* Also makes it. Returns 0, or -EACCES unless it is this user's alone. */
int spool_make_fallback_folder(char *path, size_t size);

uint32_t spool_checksum(const void *bytes, size_t size);

/* Each returns the bytes that it wrote, or -errno, and may then have written a part. */
ssize_t spool_write_magic(int fd);
ssize_t spool_write(int fd, const struct message *message);

/* Borrows the message. Returns 0 to go on, or -errno to end the reading with. */
typedef int spool_visitor(const struct message *message, void *context);

/* Reads from the start of the file, and sets `whole_size` to where its last good message ends.
 * Returns 0; -ENOMSG if it is no spool file; -EPROTONOSUPPORT for another version; -ENODATA if its
 * last message is torn; -EBADMSG from a damaged one on; or another -errno. */
int spool_read(int fd, spool_visitor *visit, void *context, off_t *whole_size);
int spool_read_path(const char *path, spool_visitor *visit, void *context);

/* Words a result of spool_read. */
const char *spool_strerror(int result);

/* The run that a file in the unfinished folder belongs to, if its name ends in `suffix`; or 0. */
uint64_t spool_run_of(const char *name, const char *suffix);

/* Changes when a process that still runs puts a newer file in its place. 0 without a file. */
uint64_t spool_stamp(const char *path);
