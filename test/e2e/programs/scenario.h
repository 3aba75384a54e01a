/* Test programs are lists of scenarios: `program NAME [NUMBER]` runs one. */
#pragma once

#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define begin PAPI_hl_region_begin
#define end PAPI_hl_region_end

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(99);                                                                              \
        }                                                                                          \
    } while (0)

/* Exactly `flops` scalar additions, and no access to memory. */
static inline __attribute__((always_inline)) void work(long flops)
{
#ifdef __x86_64__
    __asm__ volatile("xorpd %%xmm0, %%xmm0\n1: addsd %%xmm0, %%xmm0\n dec %0\n jnz 1b"
                     : "+r"(flops)
                     :
                     : "xmm0", "cc");
#else
    for (volatile double sum = 0; flops > 0; flops--)
        sum = sum + 1;
#endif
}

static inline void measure(const char *name, long flops)
{
    begin(name);
    work(flops);
    end(name);
}

static inline void sleep_ms(long milliseconds)
{
    struct timespec time = { milliseconds / 1000, milliseconds % 1000 * 1000000 };

    while (nanosleep(&time, &time) != 0)
        continue;
}

struct scenario {
    const char *name;
    void (*run)(void);
};

static long number; /* the second argument, or 0 */
static char **arguments;

/* Defines a scenario; the linker collects them. */
#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    __attribute__((                                                                                \
        used, section("scenarios"))) static const struct scenario name##_entry = { #name, name };  \
    static void name(void)

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern const struct scenario __start_scenarios[], __stop_scenarios[];

/* NOLINTNEXTLINE(misc-definitions-in-headers) */
int main(int argc, char **argv)
{
    CHECK(argc > 1);
    arguments = argv;
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (const struct scenario *scenario = __start_scenarios; scenario < __stop_scenarios;
         scenario++) {
        if (strcmp(scenario->name, argv[1]) == 0) {
            scenario->run();
            return 0;
        }
    }
    CHECK(!"the scenario exists");
}
