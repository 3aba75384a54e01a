/* Reads only the first PERCENT of each 64-byte line of an array, PASSES times over.
 *
 * When the array is much larger than L1, every line misses once in a pass, and the program uses
 * PERCENT of the bytes that the miss brought in. That is its cache line utilization. Each element
 * that is read is 1 FLOP and 4 bytes. */
#include <papi.h>

#include "../arguments.h"

enum { LINE_BYTES = 64, FLOATS_PER_LINE = LINE_BYTES / sizeof(float) };
enum { MAX_MIB = 1 << 16, MAX_PASSES = 1000000 };

/* Counts the lines whose used part adds up as it should. Each line has its own short sum, which
 * f32 holds exactly. */
static long read_lines(long used, const volatile float *array, long lines)
{
    const float expected = (float)used;
    long right = 0;

    for (long line = 0; line < lines; line++) {
        float sum = 0;

        for (long i = 0; i < used; i++)
            sum += array[line * FLOATS_PER_LINE + i];
        right += sum == expected;
    }
    return right;
}

int main(int argc, char **argv)
{
    long mib = 32, passes = 20, percent = 25, right = 0;

    if (argc > 4 || (argc > 1 && !parse_count("MIB", argv[1], MAX_MIB, &mib, stderr)) ||
        (argc > 2 && !parse_count("PASSES", argv[2], MAX_PASSES, &passes, stderr)) ||
        (argc > 3 && !parse_count("PERCENT", argv[3], 100, &percent, stderr))) {
        fputs("usage: cache_line_utilization [MIB [PASSES [PERCENT]]]\n", stderr);
        return EXIT_USAGE;
    }
    long lines = (mib << 20) / LINE_BYTES;
    long used = (percent * FLOATS_PER_LINE + 99) / 100;
    float *array = aligned_alloc(LINE_BYTES, (size_t)mib << 20);
    if (!array) {
        fputs("cache_line_utilization: out of memory; choose a smaller MIB\n", stderr);
        return EXIT_FAILURE;
    }
    for (long i = 0; i < lines * FLOATS_PER_LINE; i++)
        array[i] = 1;

    PAPI_hl_region_begin("read_lines");
    for (long pass = 0; pass < passes; pass++)
        right += read_lines(used, array, lines);
    PAPI_hl_region_end("read_lines");
    free(array);

    if (right != lines * passes) {
        fputs("cache_line_utilization: wrong result\n", stderr);
        return EXIT_FAILURE;
    }
    printf("expected: %ld FLOPs, %ld bytes, %g%% of each line\n", right * used,
           right * used * (long)sizeof(float), 100.0 * (double)used / FLOATS_PER_LINE);
    return EXIT_SUCCESS;
}
