#include "common/base/frames.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int send_all(int fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(fd, bytes + done, size - done, MSG_NOSIGNAL));

        if (count < 0)
            return -errno;
        done += (size_t)count;
    }
    return 0;
}

int frame_send(int fd, const void *bytes, size_t size)
{
    int result = send_all(fd, (const char *)&size, sizeof(size));

    if (result)
        return result;
    return send_all(fd, bytes, size);
}

static int receive_all(int fd, char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, bytes, size));

        if (count == 0)
            return -ECONNRESET;
        if (count < 0)
            return errno == EAGAIN ? -ETIMEDOUT : -errno;
        bytes += count;
        size -= (size_t)count;
    }
    return 0;
}

int frame_receive(int fd, void **bytes, size_t *size)
{
    int result = receive_all(fd, (char *)size, sizeof(*size));

    if (result)
        return result;
    *bytes = malloc(*size);
    if (!*bytes)
        return -ENOMEM;
    result = receive_all(fd, *bytes, *size);
    if (result)
        free(*bytes);
    return result;
}
