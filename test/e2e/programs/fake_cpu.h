/* Tells the stand-in PMU what the CPU that FAKE_CPU names would count, by the vendors' own codes
 * and never through carm's tables. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline void count(uint8_t event, uint8_t umask, uint64_t amount)
{
    void (*fake_pmu_count)(uint8_t, uint8_t, uint64_t) = dlsym(RTLD_DEFAULT, "fake_pmu_count");

    if (!fake_pmu_count)
        abort();
    fake_pmu_count(event, umask, amount);
}

static inline bool cpu_is(const char *name)
{
    const char *cpu = getenv("FAKE_CPU");

    return cpu && strstr(cpu, name);
}

static inline bool cpu_is_golden_cove_or_later(void)
{
    return cpu_is("spr") || cpu_is("gnr") || cpu_is("adl");
}

/* `width` is 0 for a scalar, and 1 to 3 for 128 to 512 bits. */
static inline void count_arithmetic(unsigned bits, unsigned lanes, unsigned width, uint64_t steps)
{
    bool is_single = bits == 32;

    if (cpu_is("zen")) {
        count(0x03, cpu_is("zen1") && !is_single ? 0x80 : 0x08, 2UL * lanes * steps);
        count(0x08, (uint8_t)(0x04 << width), steps);
    } else if (cpu_is("arm_n1")) {
        count(width ? 0x74 : 0x75, 0, steps);
    } else if (cpu_is("arm")) {
        count(0xc1, 0x80, 2UL * lanes * steps);
    } else if (cpu_is("srf")) {
        count(0xc8, is_single ? 0x02 : 0x01, 2UL * lanes * steps);
    } else if (cpu_is("hsw")) {
        count(0xc6, 0x07, width == 2 ? steps : 0);
    } else if ((cpu_is("snb") || cpu_is("ivb")) && width == 2) {
        count(0x11, is_single ? 0x01 : 0x02, 2 * steps);
    } else if (cpu_is("snb") || cpu_is("ivb")) {
        static const uint8_t umasks[2][2] = { { 0x80, 0x20 }, { 0x10, 0x40 } };

        count(0x10, umasks[width != 0][is_single], 2 * steps);
    } else {
        count(0xc7, (uint8_t)(1 << (2 * width + is_single)), 2 * steps);
    }
}

static inline void count_accesses(uint64_t loads, uint64_t stores)
{
    if (cpu_is("zen")) {
        count(0x29, 0x01, loads);
        count(0x29, 0x02, stores);
    } else if (cpu_is("arm")) {
        count(0x70, 0, loads);
        count(0x71, 0, stores);
    } else {
        count(0xd0, 0x81, loads);
        count(0xd0, 0x82, stores);
    }
}

/* A step is one FMA, two loads and a store, on `lanes` lanes of `bits` bits. */
static inline void count_steps(unsigned bits, unsigned lanes, uint64_t steps)
{
    unsigned width = lanes == 1 ? 0 : bits * lanes == 128 ? 1 : bits * lanes == 256 ? 2 : 3;
    uint64_t pieces = width == 2 && (cpu_is("zen1") || cpu_is("srf")) ? 2 : 1;

    count_arithmetic(bits, lanes, width, steps);
    count_accesses(2 * pieces * steps, pieces * steps);
}

/* PREFETCHT0, which Intel also counts as a load. */
static inline void count_prefetches(uint64_t prefetches)
{
    count_accesses(prefetches, 0);
    count(cpu_is_golden_cove_or_later() ? 0x40 : 0x32, 0x02, prefetches);
}

/* `misses` is a multiple of 4. */
static inline void count_misses(unsigned level, uint64_t misses)
{
    if (cpu_is("arm")) {
        count((const uint8_t[]){ 0x03, 0x17, 0x37 }[level - 1], 0, misses);
    } else if (level == 1) {
        count(cpu_is("zen") ? 0x60 : 0x51, cpu_is("zen") ? 0x80 : 0x01, misses);
    } else if (level == 2 && cpu_is("zen")) {
        count(0x64, 0x08, misses / 2);
        count(0x71, 0x1f, misses / 4);
        /* From Zen 3 on, the upper bits select the requests of L1's prefetchers. */
        count(0x72, cpu_is("zen1") || cpu_is("zen2") ? 0x1f : 0xe0, misses / 4);
    } else if (level == 2) {
        count(cpu_is_golden_cove_or_later() ? 0x25 : 0xf1, 0x1f, misses);
    } else if (!cpu_is("zen")) {
        count(0x2e, 0x41, misses);
    }
}
