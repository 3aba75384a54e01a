/* carm benchmark: its options. */
#include <errno.h>
#include <stdlib.h>

#include "cli/bench/progress/progress.h"
#include "cli/bench/session.h"
#include "cli/bench/values.h"
#include "cli/commands.h"
#include "cli/process/spawn.h"

enum { EXIT_SIGNAL_BASE = 128 };

const char *const test_names[] = {
    "roofline", "arithmetic", "memory", "mixed", "memory_sweep", NULL
};
static const char *const instruction_names[] = { "add", "mul", "div", "fma", NULL };
static const char *const target_names[] = { "L1", "L2", "L3", "L4", "DRAM", "all", NULL };
static const char *const format_names[] = { "table", "plot", "jsonl", "csv", NULL };
static const char *const rates_names[] = { "auto", "yes", "no", NULL };
static const char *const progress_names[] = { "rich", "jsonl", NULL };

#define FIELD(name) .offset = offsetof(struct benchmark_config, name)
#define LIST(name) FIELD(name), .list_size = sizeof((struct benchmark_config){ 0 }.name)

static const struct cli_option options[] = {
    { .name = "test",
      .letter = 't',
      .arg = "TEST",
      .fallback = "roofline",
      .help = "what to measure: arithmetic, memory, roofline (both of\n"
              "those), mixed or memory_sweep",
      .parse = cli_parse_choice,
      .choices = test_names,
      FIELD(test) },
    { .name = "isa",
      .letter = 'i',
      .arg = "ISA...",
      .help = "the instruction sets: x86, x86_sse, x86_avx, x86_avx2,\n"
              "x86_avx512; arm, arm_neon, arm_sve; riscv, riscv_rvv\n"
              "(default: all that the CPU has)",
      .parse = cli_parse_isa_member,
      .choices = isa_names,
      LIST(isas) },
    { .name = "data-type",
      .letter = 'd',
      .arg = "TYPE...",
      .help = "f32, f64, bf16, i8, i16, i32, i64 (default: f32 f64)",
      .parse = cli_parse_member,
      .choices = data_type_names,
      LIST(types) },
    { .name = "threads",
      .arg = "N...",
      .help = "the numbers of threads, which are pinned and spread\n"
              "over caches and cores (default: 1 and all cores)",
      .parse = parse_thread_count,
      LIST(threads) },
    { .name = "instruction",
      .arg = "OP...",
      .help = "add, mul, div, fma (default: add fma)",
      .parse = cli_parse_member,
      .choices = instruction_names,
      LIST(operations) },
    { .name = "num-ops",
      .letter = 'o',
      .arg = "N",
      .fallback = "32768",
      .help = "operations per arithmetic pass",
      .parse = cli_parse_count,
      FIELD(operations_per_pass) },
    { .name = "mem-target",
      .letter = 'm',
      .arg = "LEVEL...",
      .fallback = "all",
      .help = "L1, L2, L3, L4, DRAM or all",
      .parse = parse_listed_choice,
      .choices = target_names,
      LIST(levels) },
    { .name = "ld-st-ratio",
      .arg = "L:S...",
      .fallback = "2:1",
      .help = "the ratios of loads to stores; N means N:1",
      .parse = parse_pattern,
      LIST(patterns) },
    { .name = "mem-test-sizes",
      .arg = "SIZE...",
      .help = "data per thread for each selected level: 16KiB, 2MiB,\nauto (default: auto)",
      .parse = parse_listed_size,
      LIST(sizes) },
    { .name = "mem-layouts",
      .arg = "MODE...",
      .help = "for each level of the machine, how the data is laid\n"
              "out: single (one array), split (one array to load and\n"
              "one to store) or auto (default: auto)",
      .parse = parse_listed_choice,
      .choices = layout_names,
      LIST(layouts) },
    { .name = "per-thread-buffer-gap",
      .arg = "SIZE",
      .fallback = "16KiB",
      .help = "padding between threads' data",
      .parse = parse_size,
      FIELD(buffer_gap) },
    { .name = "thread-stride-gap", .arg = "SIZE", .parse = parse_size, FIELD(buffer_gap) },
    { .name = "interleaved",
      .help = "the cores of --topology-config alternate between NUMA\nnodes",
      .parse = cli_parse_switch,
      FIELD(interleaved_cpus) },
    { .name = "rates",
      .arg = "WHEN",
      .fallback = "auto",
      .help = "also measure the latencies and other rates that\n"
              "explain a loop: yes, no or auto. auto does so in a\n"
              "roofline test of all levels and several roofs",
      .parse = cli_parse_choice,
      .choices = rates_names,
      FIELD(rates) },
    { .name = "test-time",
      .arg = "SECONDS",
      .fallback = "0.2",
      .help = "the most time for each measurement, or twice that in\nDRAM; it ends sooner once its "
              "best trials agree",
      .parse = parse_seconds,
      FIELD(seconds_per_measurement) },
    { .name = "ai-range",
      .arg = "MIN MAX",
      .help = "in a mixed test, the least and the most intensity, in\n"
              "FLOP/Byte (default: 0.0625 32)",
      .parse = parse_intensity,
      LIST(intensities) },
    { .name = "ai-points",
      .arg = "N",
      .fallback = "10",
      .help = "in a mixed test, the number of intensities",
      .parse = cli_parse_count,
      FIELD(intensity_count) },
    { .name = "arith-mem-ratio",
      .arg = "A:M",
      .fallback = "2:3",
      .help = "in a mixed test, alternate A arithmetic and M memory\n"
              "instructions",
      .parse = parse_interleaving,
      FIELD(interleaving) },
    { .name = "vector-length",
      .letter = 'l',
      .arg = "BYTES",
      .help = "the size of an SVE or RVV register (default: the\n"
              "CPU's)",
      .parse = parse_vector_bytes,
      FIELD(vector.bytes) },
    { .name = "vector-lmul",
      .arg = "1|2|4|8",
      .fallback = "1",
      .help = "RVV registers per operand",
      .parse = parse_grouping,
      FIELD(vector.grouping) },
    { .name = "frequency",
      .arg = "CLOCK",
      .help = "the clock for the figures per cycle, such as 2GHz or\n"
              "3200MHz (default: measured)",
      .parse = parse_frequency,
      FIELD(frequency_hz) },
    { .name = "set-frequency",
      .help = "hold the CPUs at --frequency meanwhile; needs root",
      .parse = cli_parse_switch,
      FIELD(set_frequency) },
    { .name = "topology-config",
      .arg = "FILE",
      .help = "take CPUs and caches from this TOML file",
      .parse = cli_parse_path,
      FIELD(topology_file) },
    { .name = "emit-config",
      .arg = "[FILE]",
      .implied = "topology.toml",
      .help = "write such a file for this machine, and exit\n(default FILE: topology.toml)",
      .parse = cli_parse_path,
      FIELD(template_file) },
    { .name = "compiler",
      .arg = "CC",
      .help = "the C compiler, which may be a cross-compiler\n(default: gcc; the portable build "
              "needs none)",
      .parse = cli_parse_path,
      FIELD(compiler) },
    { .name = "sim-cmd",
      .arg = "TEMPLATE",
      .help = "run the kernels through this:\n'qemu-riscv64 {binary}'",
      .parse = parse_simulator,
      FIELD(simulator) },
    { .name = "name",
      .arg = "NAME",
      .help = "the machine's folder in the results folder\n"
              "(default: the CPU's model and a hash)",
      .parse = parse_folder_name,
      FIELD(name) },
    { .name = "output-dir",
      .arg = "DIR",
      .help = "the results folder (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(output_dir) },
    { .name = "output-fmt",
      .arg = "FORMAT...",
      .help = "table, plot, jsonl, csv (default: all four)",
      .parse = cli_parse_member,
      .choices = format_names,
      LIST(formats) },
    { .name = "dry-run",
      .help = "only generate the code, and list the measurements",
      .parse = cli_parse_switch,
      FIELD(dry_run) },
    { .name = "keep-artifacts",
      .help = "keep the temporary carm-benchmark-* folder",
      .parse = cli_parse_switch,
      FIELD(keep_artifacts) },
    { .name = "progress-format",
      .arg = "FORMAT",
      .fallback = "rich",
      .help = "rich: a bar on a terminal; jsonl: CARM_PROGRESS lines\non stderr",
      .parse = cli_parse_choice,
      .choices = progress_names,
      FIELD(progress_format) },
    CLI_VERBOSE_OPTION(struct benchmark_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm benchmark",
    .synopsis = "[options]",
    .description =
        "Measure this machine's roofs: the peak of its arithmetic, and the bandwidth of\n"
        "each cache level and of DRAM. carm judges programs by these. Run it once on each\n"
        "kind of machine, while that is idle.\n"
        "\n"
        "    carm benchmark\n"
        "    carm benchmark --isa x86_avx2 --data-type f64 --threads 1 16\n"
        "\n"
        "Where options list several values, every combination of them is measured.",
    .options = options,
};

/* Logs. */
static int check_intensities(const struct benchmark_config *config)
{
    const struct range *range = &config->intensities;

    if (range->count != 2 || range->ends[0] > range->ends[1])
        log_error("--ai-range takes two values, the smaller first: --ai-range 0.0625 32");
    else if (config->intensity_count == 1 && range->ends[0] != range->ends[1])
        log_error("one point cannot span a range; give --ai-range the same value twice");
    else if (config->intensity_count > LIST_MAX)
        log_error("--ai-points can be at most %d", LIST_MAX);
    else
        return 0;
    return -EINVAL;
}

int benchmark_main(int argc, char **argv)
{
    struct benchmark_config config = {
        .types = 1 << TYPE_F32 | 1 << TYPE_F64,
        .operations = 1 << OP_ADD | 1 << OP_FMA,
        .formats =
            1 << FORMAT_TABLE | WITH_CAIRO << FORMAT_PLOT | 1 << FORMAT_JSONL | 1 << FORMAT_CSV,
        .intensities = { { 0.0625, 32 }, 2 },
    };
    int first_word = cli_parse(&command, argc, argv, &config);

    if (first_word < 0)
        return cli_exit_status(first_word);
    if (first_word < argc) {
        log_error("'%s' belongs to no option", argv[first_word]);
        log_hint("'%s --help' lists the options", command.name);
        return EXIT_USAGE;
    }
    if (check_intensities(&config) != 0)
        return EXIT_USAGE;
    if (!WITH_CAIRO && set_has(config.formats, FORMAT_PLOT)) {
        log_error("this build of carm has no cairo, so it cannot draw a plot");
        log_hint("leave plot out of --output-fmt, or build carm with 'make WITH_CAIRO=yes'");
        return EXIT_FAILURE;
    }
    log_set_level(config.verbosity);
    progress_begin(config.progress_format, config.verbosity);
    int result = session_run(&config);
    if (result == -EINTR && interrupt_signal())
        return EXIT_SIGNAL_BASE + interrupt_signal();
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
