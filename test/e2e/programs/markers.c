/* The markers of other tools, and other ways to reach them. */
#include <dlfcn.h>
#include <stdint.h>

#include "scenario.h"

#if __has_include(<likwid-marker.h>)
#define LIKWID_PERFMON
#include <likwid-marker.h>

SCENARIO(likwid)
{
    int event_count = 4, calls = 0;
    double events[4], seconds = 0;

    LIKWID_MARKER_INIT;
    LIKWID_MARKER_THREADINIT;
    CHECK(LIKWID_MARKER_REGISTER("unused") == 0);
    LIKWID_MARKER_RESET("a");
    for (int i = 0; i < 3; i++) {
        CHECK(LIKWID_MARKER_START("a") == 0);
        work(1000);
        CHECK(LIKWID_MARKER_STOP("a") == 0);
        LIKWID_MARKER_SWITCH;
    }
    LIKWID_MARKER_GET("a", &event_count, events, &seconds, &calls);
    CHECK(event_count == 0 && calls == 3 && seconds > 0);
    if (number)
        LIKWID_MARKER_RESET("a");
    LIKWID_MARKER_CLOSE;
}

SCENARIO(likwid_overlapping)
{
    for (int i = 0; i < 2; i++) {
        LIKWID_MARKER_START("a");
        work(1);
        LIKWID_MARKER_START("b");
        work(10);
        LIKWID_MARKER_START("c");
        work(100);
        LIKWID_MARKER_STOP("a");
        work(1000);
        LIKWID_MARKER_STOP("b");
        work(10000);
        LIKWID_MARKER_STOP("c");
        work(100000);
    }
}
#endif

/* `library`, `begin` and `end` follow the number. */
SCENARIO(looked_up)
{
    void *library = dlopen(arguments[3], RTLD_NOW | RTLD_LOCAL);

    CHECK(library);
    int (*start)(const char *) = dlsym(library, arguments[4]);
    int (*stop)(const char *) = dlsym(library, arguments[5]);
    CHECK(start && stop && !dlerror());
    CHECK(start("a") == 0);
    work(1000);
    CHECK(stop("a") == 0);
}

/* dlsym must go on seeing who calls it. What comes after this program is the runtime's hook. */
SCENARIO(other_lookups)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);

    CHECK(dlsym(RTLD_NEXT, "usleep") == dlsym(RTLD_DEFAULT, "usleep"));
    CHECK(dlsym(libc, "usleep") != dlsym(RTLD_DEFAULT, "usleep"));
    CHECK(!dlsym(libc, "PAPI_hl_region_begin") && strstr(dlerror(), "PAPI_hl_region_begin"));
    CHECK(!dlerror());
}

/* What Kokkos does from version 3.7 on, however it is linked. */
SCENARIO(kokkos_loads_tool)
{
    static char long_label[2000];
    const char *path = getenv("KOKKOS_TOOLS_LIBS");
    uint64_t id;

    if (!path || strcmp(path, "the user's") == 0) {
        puts(path ? path : "no tool");
        return;
    }
    void *tool = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    CHECK(tool);
    void (*begin_scan)(const char *, uint32_t, uint64_t *) =
        dlsym(tool, "kokkosp_begin_parallel_scan");
    void (*end_scan)(uint64_t) = dlsym(tool, "kokkosp_end_parallel_scan");
    void (*push)(const char *) = dlsym(tool, "kokkosp_push_profile_region");
    void (*pop)(void) = dlsym(tool, "kokkosp_pop_profile_region");

    pop();
    push("pushed");
    begin_scan(memset(long_label, 'x', sizeof(long_label) - 1), 0, &id);
    work(1000);
    end_scan(id);
    begin("own");
    work(10);
    pop();
    work(1);
    end("own");
}
