#include <errno.h>
#include <string.h>

#include "common/wire/message.h"

/* Moves `next` past one unsigned msgpack integer. */
static int read_number(const uint8_t **next, const uint8_t *end, uint64_t *number)
{
    if (*next == end)
        return -EBADMSG;
    uint8_t tag = *(*next)++;
    size_t digits = tag >= 0xcc && tag <= 0xcf ? 1U << (tag & 3) : 0;

    if ((tag > 0x7f && digits == 0) || digits > (size_t)(end - *next))
        return -EBADMSG;
    for (*number = digits ? 0 : tag; digits > 0; digits--)
        *number = *number << 8 | *(*next)++;
    return 0;
}

int message_decode_ack(const void *bytes, size_t size, struct ack *ack)
{
    static const uint8_t start[] = { 0x93, WIRE_VERSION, MESSAGE_ACK, 0x94 };
    uint64_t period_ms, is_taken;

    if (size < sizeof(start) || memcmp(bytes, start, sizeof(start)) != 0)
        return -EBADMSG;
    const uint8_t *next = (const uint8_t *)bytes + sizeof(start),
                  *end = (const uint8_t *)bytes + size;
    if (read_number(&next, end, &ack->sequence) || read_number(&next, end, &ack->incarnation) ||
        read_number(&next, end, &period_ms) || read_number(&next, end, &is_taken))
        return -EBADMSG;
    ack->period_ms = (uint32_t)period_ms;
    ack->is_taken = is_taken;
    return next == end && period_ms <= UINT32_MAX && is_taken <= 1 ? 0 : -EBADMSG;
}
