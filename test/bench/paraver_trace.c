/* Writes a trace with the records and field sizes that Extrae gives an MPI program, at about 200
 * bytes a burst, and prints its FLOPs.
 *
 * Usage: paraver_trace FILE.prv FILE.pcf BURSTS */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASKS = 64, STEP_NS = 1000000 };

static const char counters[] = "EVENT_TYPE\n"
                               "7 42000050 PAPI_TOT_INS\n"
                               "7 42000059 PAPI_TOT_CYC\n"
                               "7 44548973 FP_ARITH_INST_RETIRED:SCALAR_DOUBLE\n"
                               "7 44995982 FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE\n"
                               "7 44021956 FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE\n"
                               "7 44723342 MEM_INST_RETIRED:ALL_LOADS\n"
                               "7 44604811 MEM_INST_RETIRED:ALL_STORES\n";

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* Spread over three decades, so that neither a field's length nor a burst's cell is predictable. */
static uint64_t random_count(void)
{
    return (100000 + random_below(100000)) << random_below(10);
}

static uint64_t write_burst(FILE *file, unsigned task, uint64_t start, uint64_t end)
{
    uint64_t scalar = random_count() / 8, avx2 = random_count() / 8, avx512 = random_count() / 64;

    fprintf(file, "1:%u:1:%u:1:%" PRIu64 ":%" PRIu64 ":1\n", task, task, start, end);
    fprintf(file, "2:%u:1:%u:1:%" PRIu64 ":50000001:%" PRIu64, task, task, end, random_below(40));
    fprintf(file, ":42000050:%" PRIu64, random_count() * 8);
    fprintf(file, ":42000059:%" PRIu64, random_count() * 8);
    fprintf(file, ":44548973:%" PRIu64 ":44995982:%" PRIu64 ":44021956:%" PRIu64, scalar, avx2,
            avx512);
    fprintf(file, ":44723342:%" PRIu64, random_count());
    fprintf(file, ":44604811:%" PRIu64 ":70000001:3\n", random_count());
    return scalar + 4 * avx2 + 8 * avx512;
}

int main(int argc, char **argv)
{
    FILE *trace = argc == 4 ? fopen(argv[1], "w") : NULL;
    FILE *labels = trace ? fopen(argv[2], "w") : NULL;
    uint64_t starts[TASKS] = { 0 }, flops = 0;

    if (!labels || fputs(counters, labels) < 0 || fclose(labels))
        exit(EXIT_FAILURE);
    uint64_t steps = strtoull(argv[3], NULL, 10) / TASKS;
    fprintf(trace, "#Paraver (01/01/2026 at 00:00):%" PRIu64 "_ns:1(%d):1:%d", steps * STEP_NS,
            TASKS, TASKS);
    for (unsigned task = 0; task < TASKS; task++)
        fputs(task ? ",1:1" : "(1:1", trace);
    fputs("),0\n", trace);
    for (uint64_t step = 0; step < steps; step++) {
        for (unsigned task = 0; task < TASKS; task++) {
            uint64_t end = step * STEP_NS + (task + 1) * (STEP_NS / TASKS) - random_below(10000);

            flops += write_burst(trace, task + 1, starts[task], end);
            starts[task] = end;
        }
    }
    printf("%" PRIu64 "\n", flops);
    return fclose(trace) != 0;
}
