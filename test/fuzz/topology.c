/* The topology file of carm benchmark. */
#include <assert.h>

#include "cli/bench/machine/topology.h"
#include "test/fuzz/input_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct topology topology = { 0 };
    struct machine machine = { 0 };

    if (topology_read(input_file(data, size), size % 2, &topology, &machine) == 0) {
        assert(topology.cpu_count >= 1 && topology.cpu_count <= CPU_COUNT_MAX);
        assert(topology.cache_count <= CACHE_LEVEL_COUNT &&
               machine.level_count <= MEMORY_LEVEL_MAX);
    }
    free(topology.cpus);
    return 0;
}
