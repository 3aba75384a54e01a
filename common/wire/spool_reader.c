#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/wire/spool.h"

static int read_exactly(int fd, void *bytes, size_t size, off_t offset)
{
    ssize_t count = TEMP_FAILURE_RETRY(pread(fd, bytes, size, offset));

    if (count < 0)
        return -errno;
    return (size_t)count == size ? 0 : -ENODATA;
}

static int read_message(int fd, off_t *offset, struct message *message)
{
    uint32_t head[2];
    int result = read_exactly(fd, head, sizeof(head), *offset);

    if (result)
        return result;
    size_t size = le32toh(head[0]);
    /* A crash of the host can leave zeros at the end. */
    if (size == 0)
        return -ENODATA;
    if (size > MESSAGE_TO_COLLECTOR_MAX)
        return -EBADMSG;
    char *bytes = malloc(size);
    if (!bytes)
        return -ENOMEM;
    result = read_exactly(fd, bytes, size, *offset + (off_t)sizeof(head));
    if (result == 0 && spool_checksum(bytes, size) != le32toh(head[1]))
        result = -EBADMSG;
    if (result == 0)
        result = message_decode(bytes, size, message);
    if (result == 0)
        *offset += (off_t)(sizeof(head) + size);
    free(bytes);
    return result;
}

int spool_read(int fd, spool_visitor *visit, void *context, off_t *whole_size)
{
    char magic[SPOOL_MAGIC_SIZE];
    struct stat status;

    *whole_size = 0;
    if (fstat(fd, &status) != 0)
        return -errno;
    int result = read_exactly(fd, magic, sizeof(magic), 0);
    if (result == -ENODATA || (result == 0 && memcmp(magic, SPOOL_MAGIC, sizeof(magic)) != 0))
        return -ENOMSG;
    if (result == 0)
        *whole_size = SPOOL_MAGIC_SIZE;
    while (result == 0 && *whole_size < status.st_size) {
        struct message message;

        result = read_message(fd, whole_size, &message);
        if (result == 0) {
            result = visit(&message, context);
            message_release(&message);
        }
    }
    return result;
}

int spool_read_path(const char *path, spool_visitor *visit, void *context)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    off_t whole_size;

    if (fd < 0)
        return -errno;
    int result = spool_read(fd, visit, context, &whole_size);
    close(fd);
    return result;
}

const char *spool_strerror(int result)
{
    switch (result) {
    case -ENOMSG:
        return "it is not a spool file";
    case -EPROTONOSUPPORT:
        return "another version of carm wrote it";
    case -ENODATA:
        return "it is cut short";
    case -EBADMSG:
        return "it is damaged";
    default:
        return strerror(-result);
    }
}

uint64_t spool_run_of(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');

    return dot && strcmp(dot, suffix) == 0 && strspn(name, "0123456789abcdef") == 16
               ? strtoull(name, NULL, 16)
               : 0;
}

uint64_t spool_stamp(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return 0;
    return status.st_ino << 32 ^
           ((uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec);
}
