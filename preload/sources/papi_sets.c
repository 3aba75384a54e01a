#include "preload/sources/papi_sets.h"

#include <pthread.h>

#include "common/base/array.h"
#include "common/base/library.h"

THREAD_LOCAL int newest_counter_fd;
int (*papi_read_function)(int set, long long *values);
uint64_t papi_value_mask = UINT64_MAX;

#if WITH_PAPI

#include <papi.h>

/* These are the same in every PAPI 6 and 7. */
static struct {
    __typeof__(PAPI_get_opt) *PAPI_get_opt;
    __typeof__(PAPI_library_init) *PAPI_library_init;
    __typeof__(PAPI_thread_init) *PAPI_thread_init;
    __typeof__(PAPI_create_eventset) *PAPI_create_eventset;
    __typeof__(PAPI_add_named_event) *PAPI_add_named_event;
    __typeof__(PAPI_start) *PAPI_start;
    __typeof__(PAPI_stop) *PAPI_stop;
    __typeof__(PAPI_cleanup_eventset) *PAPI_cleanup_eventset;
    __typeof__(PAPI_destroy_eventset) *PAPI_destroy_eventset;
} papi;

/* Up to this version, PAPI cuts the kernel's part of a count to the width of the hardware's counter
 * when it reads with rdpmc. From 2^47 on, values are then off by a multiple of 2^48. */
#define LAST_VERSION_THAT_CUTS PAPI_VERSION_NUMBER(7, 0, 0, 0xff)
#define COUNTER_MASK ((UINT64_C(1) << 48) - 1)

static bool was_tried, is_in_use;

static int bind_library(void)
{
    static const char *const sonames[] = { "libpapi.so.7.2", "libpapi.so.7.1", "libpapi.so.7.0",
                                           "libpapi.so.6.0", "libpapi.so" };
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(papi, PAPI_get_opt),          LIBRARY_IMPORT(papi, PAPI_library_init),
        LIBRARY_IMPORT(papi, PAPI_thread_init),      LIBRARY_IMPORT(papi, PAPI_create_eventset),
        LIBRARY_IMPORT(papi, PAPI_add_named_event),  LIBRARY_IMPORT(papi, PAPI_start),
        { "PAPI_read", &papi_read_function },        LIBRARY_IMPORT(papi, PAPI_stop),
        LIBRARY_IMPORT(papi, PAPI_cleanup_eventset), LIBRARY_IMPORT(papi, PAPI_destroy_eventset),
    };

    /* A second libpapi beside the program's would mix their symbols, and crash. */
    if (library_symbol(RTLD_DEFAULT, "PAPI_library_init"))
        return library_import(RTLD_DEFAULT, imports, ARRAY_LENGTH(imports));
    for (size_t i = 0; i < ARRAY_LENGTH(sonames); i++) {
        if (library_load(sonames[i], imports, ARRAY_LENGTH(imports)) == 0)
            return 0;
    }
    return -ENOENT;
}

int papi_load(void)
{
    if (!was_tried && bind_library() == 0) {
        int full_version = papi.PAPI_get_opt(PAPI_LIB_VERSION, NULL);
        int version = full_version & ~0xffff;

        if (full_version <= LAST_VERSION_THAT_CUTS)
            papi_value_mask = COUNTER_MASK;
        is_in_use = papi.PAPI_library_init(version) == version &&
                    papi.PAPI_thread_init(pthread_self) == PAPI_OK;
    }
    was_tried = true;
    return is_in_use ? 0 : -ENOSYS;
}

bool papi_is_in_use(void)
{
    return is_in_use;
}

static void destroy(int set)
{
    papi.PAPI_cleanup_eventset(set);
    papi.PAPI_destroy_eventset(&set);
}

static int create(const struct recipe_event *const *events, size_t count)
{
    int set = PAPI_NULL;

    if (papi.PAPI_create_eventset(&set) != PAPI_OK)
        return -EIO;
    for (size_t i = 0; i < count; i++) {
        if (papi.PAPI_add_named_event(set, events[i]->name) != PAPI_OK) {
            destroy(set);
            return -EIO;
        }
    }
    return set;
}

bool papi_events_fit(const struct recipe_event *const *events, size_t count, void *unused)
{
    (void)unused;
    if (papi_load() != 0)
        return false;
    int set = create(events, count);
    if (set < 0)
        return false;
    destroy(set);
    return true;
}

int papi_set_open(const struct hardware *hardware)
{
    const struct recipe_event *events[EVENT_MAX];

    for (size_t i = 0; i < hardware->list.count; i++)
        events[i] = hardware->plan.entries[hardware->list.slots[i]];
    int set = create(events, hardware->list.count);
    if (set < 0 || papi.PAPI_start(set) == PAPI_OK)
        return set;
    destroy(set);
    return -EIO;
}

void papi_set_close(int set)
{
    long long unused[EVENT_MAX];

    papi.PAPI_stop(set, unused);
    destroy(set);
}

#else /* The callers then read the counters through perf_event_open. */

int papi_load(void)
{
    return -ENOSYS;
}

bool papi_is_in_use(void)
{
    return false;
}

bool papi_events_fit(UNUSED const struct recipe_event *const *events, UNUSED size_t count,
                     UNUSED void *unused)
{
    return false;
}

int papi_set_open(UNUSED const struct hardware *hardware)
{
    return -EIO;
}

void papi_set_close(UNUSED int set)
{
}

#endif
