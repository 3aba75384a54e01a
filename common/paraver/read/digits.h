/* Whole numbers in a line from prv_lines, whose padding they rely on. A trace is little else, so
 * this sets the speed of a load. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads the digits at `*cursor` and moves past them; too large a number reads as UINT64_MAX.
 * False if there are none. */
static inline bool prv_take_number(const char **cursor, uint64_t *number)
{
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t word;

    /* Eight characters at once: find the first that is no digit, shift it and the rest out, then
     * join neighbours into pairs, fours and the whole. */
    memcpy(&word, *cursor, sizeof(word));
    word = le64toh(word) ^ ('0' * each_byte);
    uint64_t others = ((word + 0x76 * each_byte) | word) & (0x80 * each_byte);
    unsigned length = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    if (length == 0)
        return false;
    word <<= 64 - 8 * length;
    word = ((word * 10) + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = ((word * 100) + (word >> 16)) & 0x0000ffff0000ffff;
    word = ((word * 10000) + (word >> 32)) & 0xffffffff;

    const char *at = *cursor + length;
    for (; !others && *at >= '0' && *at <= '9'; at++)
        word = word < UINT64_MAX / 10 ? word * 10 + (uint64_t)(*at - '0') : UINT64_MAX;
    *cursor = at;
    *number = word;
    return true;
}

/* Moves past `character` if it is next. */
static inline bool prv_take(const char **cursor, char character)
{
    if (**cursor != character)
        return false;
    ++*cursor;
    return true;
}

static inline bool prv_take_field(const char **cursor, uint64_t *number)
{
    return prv_take(cursor, ':') && prv_take_number(cursor, number);
}
