/* The cache lines that the models of traffic follow. To be quick, they follow one in sixteen. A
 * hash picks those, so no stride can dodge it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LINE_SHIFT = 6, SAMPLING_SHIFT = 4 };
enum { FOLLOWED_HASHES = 1 << (32 - SAMPLING_SHIFT) };

/* A line is followed if this is below FOLLOWED_HASHES. It ignores the address's top bits. */
static inline uint32_t line_hash(uint64_t address)
{
    return (uint32_t)(address >> LINE_SHIFT) * 0x9e3779b9U;
}

/* Moves the followed addresses to the front, and returns how many they are. It has no branch, which
 * would be mispredicted for each one that is kept. */
static inline size_t keep_followed_lines(uint64_t *addresses, size_t count)
{
    size_t kept = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t address = addresses[i];

        addresses[kept] = address;
        kept += line_hash(address) < FOLLOWED_HASHES;
    }
    return kept;
}
