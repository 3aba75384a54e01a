#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/wire/private_folder.h"
#include "common/wire/spool.h"

void spool_fallback_folder(char *path, size_t size)
{
    /* Not $TMPDIR, which batch systems remove when the job ends. */
    snprintf(path, size, "/var/tmp/carm-spool-%u", geteuid());
}

int spool_make_fallback_folder(char *path, size_t size)
{
    spool_fallback_folder(path, size);
    mkdir(path, S_IRWXU);
    return folder_is_private(path) ? 0 : -EACCES;
}

/* FNV-1a */
uint32_t spool_checksum(const void *bytes, size_t size)
{
    uint32_t sum = 2166136261U;

    for (const uint8_t *next = bytes; size > 0; size--)
        sum = (sum ^ *next++) * 16777619U;
    return sum;
}

/* A regular file takes a write in part only when it has no room for more. */
static ssize_t write_parts(int fd, const struct iovec parts[2])
{
    ssize_t written = TEMP_FAILURE_RETRY(writev(fd, parts, 2));

    if (written < 0)
        return -errno;
    return (size_t)written == parts[0].iov_len + parts[1].iov_len ? written : -ENOSPC;
}

ssize_t spool_write_magic(int fd)
{
    return write_parts(fd, (struct iovec[2]){ { SPOOL_MAGIC, SPOOL_MAGIC_SIZE } });
}

ssize_t spool_write(int fd, const struct message *message)
{
    struct encoded_message encoded = message->source;
    ssize_t result = encoded.bytes ? 0 : message_encode(message, &encoded);

    if (result)
        return result;
    uint32_t head[] = { htole32((uint32_t)encoded.size),
                        htole32(spool_checksum(encoded.bytes, encoded.size)) };
    result = write_parts(
        fd, (struct iovec[2]){ { head, sizeof(head) }, { encoded.bytes, encoded.size } });
    if (!message->source.bytes)
        free(encoded.bytes);
    return result;
}
