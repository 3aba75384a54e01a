/* What becomes of doubtful measurements: which are withheld from the files, and what the user is
 * told. */
#include "cli/bench/output/output.h"
#include "common/console/log.h"
#include "common/store/stored_benchmarks.h"

enum { NAMED_DOUBTS = 4 };

#define AMPLE_TEST_SECONDS 0.2

static bool has_sound_rival(const struct stored_benchmarks *stored,
                            const struct measured_rate *rate)
{
    for (size_t i = 0; i < stored->count; i++) {
        const struct stored_benchmark *rival = &stored->items[i];

        if (rival->kind == BENCHMARK_CEILING && !*rival->measured.doubt &&
            measured_rate_compare(&rival->measured, rate) == 0)
            return true;
    }
    return false;
}

/* carm's readers prefer the sound record anyway, but carm-roofline takes the newest. So a file that
 * cannot be read here only means that nothing is withheld. */
void output_withhold_doubtful(const struct bench_results *results,
                              struct measurements *measurements)
{
    enum benchmark_test test = results->config->test;
    struct stored_benchmarks stored;
    struct warnings warnings = { 0 };

    if (!results->folder || test == TEST_MIXED || test == TEST_SWEEP ||
        stored_benchmarks_load(results->folder, &stored, &warnings) != 0)
        return;
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        struct measured_rate rate = measurement_for_roof(measurement);

        rate.frequency_hz = (double)results->clock_limit_hz;
        measurement->is_withheld = *measurement->doubt && has_sound_rival(&stored, &rate);
    }
    stored_benchmarks_clear(&stored);
    warnings_free(&warnings);
}

static size_t warn_of_measurements(const struct measurements *measurements)
{
    size_t doubtful = 0, withheld = 0;

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        withheld += measurement->is_withheld;
        if (*measurement->doubt && doubtful++ < NAMED_DOUBTS)
            log_warning("%s of %s %s on %u thread%s is doubtful, because %s",
                        measurement_title(measurement).text, isa_names[measurement->kernel.isa],
                        data_type_names[measurement->kernel.type], measurement->threads,
                        measurement->threads > 1 ? "s" : "", measurement->doubt);
    }
    if (doubtful > NAMED_DOUBTS)
        log_warning("in all, %zu of %zu measurements are doubtful", doubtful, measurements->count);
    if (withheld)
        log_warning(
            "%zu doubtful measurement%s not stored, since an earlier run has a sound result",
            withheld, withheld > 1 ? "s were" : " was");
    return doubtful;
}

static size_t warn_of_rates(const struct machine_rates *rates)
{
    size_t doubtful = 0;

    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++) {
        const struct machine_rate *rate = machine_rate_at(rates, i);

        if (!isnan(rate->value) && *rate->doubt && doubtful++ == 0)
            log_warning("the rate %s is doubtful, because %s", machine_rate_name(i).text,
                        rate->doubt);
    }
    if (doubtful > 1)
        log_warning("in all, %zu rates are doubtful", doubtful);
    return doubtful;
}

void output_warn_of_doubts(const struct bench_results *results)
{
    size_t doubtful = warn_of_measurements(results->measurements);

    if (results->rates)
        doubtful += warn_of_rates(results->rates);
    if (doubtful)
        log_hint("run it again when nothing else runs on this machine, or allow more time with "
                 "--test-time %g; a sound result replaces a doubtful one",
                 fmax(4 * results->config->seconds_per_measurement, AMPLE_TEST_SECONDS));
}
