/* The chief of the machine's rates, for a person to read. The record has them all. */
#include <stdio.h>

#include "cli/bench/output/output.h"
#include "common/base/array.h"
#include "common/console/units.h"

enum { CELL_WIDTH = 10, FIGURES_PER_LINE = 5 };

static const char *mark_of(const struct machine_rate *rate)
{
    return *rate->doubt ? "?" : "";
}

static void print_nanoseconds(const struct machine_rate *rate)
{
    double nanoseconds = 1e9 * rate->value;

    if (isnan(nanoseconds))
        printf(" %*s ", CELL_WIDTH, "n/a");
    else
        printf(" %*.*f%-1s", CELL_WIDTH, nanoseconds < 10 ? 2 : 0, nanoseconds, mark_of(rate));
}

static void print_levels(const struct machine_rates *rates)
{
    static const char *const titles[] = { "Holds", "Latency", "Random",     "Read",
                                          "Write", "Strided", "Past a page" };

    printf(
        "One core's memory: ns for a load, or for a line that is read or written in order\n  %-5s",
        "Level");
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        printf("%*s ", CELL_WIDTH + 1, titles[i]);
    putchar('\n');
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const struct level_rates *level = &rates->levels[i];
        const struct machine_rate *held = i < LEVEL_DRAM ? &rates->capacity[i] : NULL;

        if (isnan(level->load_latency.value))
            continue;
        printf("  %-5s", roof_level_names[i]);
        if (held && !isnan(held->value))
            printf(" %*s%-1s", CELL_WIDTH, size_format((uint64_t)held->value).text, mark_of(held));
        else
            printf(" %*s ", CELL_WIDTH, held ? "n/a" : "-");
        print_nanoseconds(&level->load_latency);
        print_nanoseconds(&level->random_load);
        print_nanoseconds(&level->line_read);
        print_nanoseconds(&level->line_write);
        print_nanoseconds(&level->strided_line);
        print_nanoseconds(&level->page_strided_line);
        putchar('\n');
    }
}

struct titled_rate {
    const char *title;
    const struct machine_rate *rate;
};

static void print_cycles(const char *title, const struct titled_rate *figures,
                         const struct machine_rate *cycle)
{
    const char *separator = "";

    printf("  %-11s", title);
    for (size_t i = 0; i < FIGURES_PER_LINE; i++) {
        double cycles = figures[i].rate->value / cycle->value;

        if (isnan(cycles))
            continue;
        printf("%s %s %.*f%s", separator, figures[i].title, cycles < 1 ? 2 : 1, cycles,
               mark_of(*cycle->doubt ? cycle : figures[i].rate));
        separator = ",";
    }
    putchar('\n');
}

static void print_core(const struct machine_rates *rates)
{
    const struct operation_latencies *latency = &rates->latency;
    const struct titled_rate latencies[FIGURES_PER_LINE] = {
        { "add", &latency->fp_add },
        { "multiply", &latency->fp_multiply },
        { "FMA", &latency->fma },
        { "divide", &latency->divide[RATE_64_BITS] },
        { "square root", &latency->square_root[RATE_64_BITS] },
    };
    const struct titled_rate throughputs[FIGURES_PER_LINE] = {
        { "instruction", &rates->instruction },
        { "taken branch", &rates->taken_branch },
        { "divide", &rates->divide[RATE_64_BITS][RATE_SCALAR] },
        { "square root", &rates->square_root[RATE_64_BITS][RATE_SCALAR] },
        { "gathered element", &rates->gather_element },
    };
    const struct titled_rate penalties[FIGURES_PER_LINE] = {
        { "branch miss", &rates->branch_miss },
        { "subnormal multiply", &rates->subnormal_multiply },
        { "atomic update", &latency->locked_update },
        { "line from another core", &rates->shared_line },
        { "falsely shared store", &rates->shared_store },
    };

    printf("One core's operations on f64, in cycles of %.3f ns\n", 1e9 * rates->cycle.value);
    print_cycles("Latency", latencies, &rates->cycle);
    print_cycles("Throughput", throughputs, &rates->cycle);
    print_cycles("Cost", penalties, &rates->cycle);
}

void output_print_rates(const struct machine_rates *rates)
{
    print_levels(rates);
    putchar('\n');
    if (isnan(rates->cycle.value))
        return;
    print_core(rates);
    putchar('\n');
}
