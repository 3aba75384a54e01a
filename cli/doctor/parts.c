#include "cli/doctor/parts.h"

#include <stdbool.h>

#include "common/base/bundle.h"

void parts_describe(struct part parts[PART_COUNT])
{
    char path[PATH_MAX];

    if (bundle_find(".", path) == 0) {
        parts[0] = (struct part){ "Kind", "portable, with its own libraries" };
        parts[1] = (struct part){ "Benchmark", "has its own assembler, and needs no compiler" };
    } else {
        parts[0] = (struct part){ "Kind", "built from source, with the host's libraries" };
        parts[1] = (struct part){ "Benchmark", "needs gcc, or another --compiler" };
    }
    parts[2] = (struct part){ "Figures", "SVG, PNG and PDF" };
    if (!WITH_CAIRO)
        parts[2].state = "left out; use HTML reports, or build with 'make WITH_CAIRO=yes'";
    parts[3] = (struct part){ "PAPI", "included, with libpfm4" };
    if (!WITH_PAPI)
        parts[3].state = "left out, so only CPUs with a recipe have counters; for others, build "
                         "with 'make WITH_PAPI=yes'";
}

const char *parts_list_versions(void)
{
    return BUILT_WITH;
}
