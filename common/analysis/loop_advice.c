#include "common/analysis/loop_advice.h"

#include <string.h>
#include <sys/param.h>

#include "common/analysis/loop_words.h"
#include "common/base/text.h"

/* Of a point's own time and of its bytes. */
#define KNOWN_TIME_MIN 0.5
#define OBSERVED_BYTES_MIN 0.75

/* A point that is mostly one loop needs no word on which loop is meant. */
#define SOLE_LOOP_SHARE 0.9

const char *const resource_names[RESOURCE_COUNT] = {
    "instructions", "arithmetic", "divider", "l1",        "chain",    "latency",    "l2",
    "l3",           "dram",       "strides", "irregular", "branches", "subnormals", "sharing",
};

/* What the point's loops have found of one cause. */
struct cause_total {
    double main_s; /* of the loops that it is the main cause of */
    double saved_s;
    size_t loop_count;
    /* The loop to speak of: where it is the main cause, if it is anywhere; and saves most. */
    const struct point_loop *loop;
    struct loop_finding finding;
    double weight;
};

struct study {
    const struct point *point;
    const struct machine_model *model;
    double contention[OUTER_LEVEL_COUNT], threads;
    struct cause_total totals[CAUSE_COUNT];
    double known_s, observed_bytes, miss_bytes[OUTER_LEVEL_COUNT];
};

static void add_finding(struct study *study, const struct point_loop *loop,
                        const struct loop_finding *finding, bool is_main)
{
    struct cause_total *total = &study->totals[finding->cause];
    double saved_s = finding->speedup > 1 ? loop->seconds - loop->seconds / finding->speedup : 0;
    double weight = is_main ? loop->seconds + saved_s : saved_s / 2;

    total->main_s += is_main ? loop->seconds : 0;
    total->saved_s += saved_s;
    total->loop_count++;
    if (weight > total->weight) {
        total->loop = loop;
        total->finding = *finding;
        total->weight = weight;
    }
}

static void add_loop(struct study *study, const struct point_loop *loop, struct loop_advice *advice)
{
    struct studied_loop studied;
    struct diagnosis diagnosis;
    double misses[OUTER_LEVEL_COUNT];

    study_loop(loop, study->model, study->contention, study->threads, &studied);
    diagnose(&studied, &diagnosis);
    for (size_t i = 0; i < diagnosis.count; i++)
        add_finding(study, loop, &diagnosis.findings[i], i == 0);
    study->known_s += loop->seconds;
    advice->needed_share += fmin(studied.times.all, loop->seconds) / study->point->loops.seconds;
    if (observation_knows(&loop->evidence.observation, GROUP_FLOW))
        advice->observed_share += loop->seconds / study->point->loops.seconds;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        advice->shares[resource] += studied.times.of[resource] / study->point->loops.seconds;
    if (!observation_knows(&loop->evidence.observation, GROUP_TRAFFIC))
        return;
    workload_misses(loop, study->model, &studied.work, study->threads, misses);
    study->observed_bytes += loop->bytes;
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        study->miss_bytes[level] += misses[level] * LINE_BYTES;
}

/* Writes nothing if the loop is the whole point. */
static void name_loop(FILE *out, const struct point *point, const struct cause_total *total)
{
    enum { NAME_LENGTH_MAX = 48 };
    const struct code_place *place = &total->loop->place;
    double share = total->loop->seconds / point->loops.seconds;
    bool is_callees = point->includes_callees && !code_place_is_in(place, &point->place);
    bool is_points_own =
        point->place.loop && strcmp(point->place.loop, place->loop) == 0 && *place->loop;

    if (is_points_own ||
        (point->place.function && !is_callees && !*place->loop && share >= SOLE_LOOP_SHARE))
        return;
    if (*place->loop)
        fprintf(out, "This is the loop at %.*s", NAME_LENGTH_MAX, text_base_name(place->loop));
    else
        fputs("This is the code outside loops", out);
    if ((!point->place.function || is_callees) && (!strchr(place->loop, ':')))
        fprintf(out, " of %.*s", (int)MIN(strcspn(place->function, "(<"), NAME_LENGTH_MAX),
                place->function);
    if (share < SOLE_LOOP_SHARE)
        fprintf(out, ", with %.0f%% of the time", 100 * share);
    fputs(". ", out);
}

static void put_into_words(const struct study *study, const struct cause_total *total,
                           struct finding *finding)
{
    FILE *out = fmemopen(finding->evidence, sizeof(finding->evidence) - 1, "w");
    struct studied_loop studied;

    study_loop(total->loop, study->model, study->contention, study->threads, &studied);
    finding->remedy = loop_words_remedy(&studied, &total->finding);
    if (!out)
        return;
    name_loop(out, study->point, total);
    loop_words_evidence(out, &studied, &total->finding);
    if (total->loop_count > 1 &&
        total->loop->seconds < SOLE_LOOP_SHARE * study->point->loops.seconds)
        fprintf(out, " The gain includes %zu more such loop%s.", total->loop_count - 1,
                total->loop_count == 2 ? "" : "s");
    fclose(out);
}

static double speedup_of(const struct study *study, const struct cause_total *total)
{
    double seconds = study->point->loops.seconds;

    return seconds / (seconds - total->saved_s);
}

static void take_finding(struct study *study, enum cause cause, struct loop_advice *advice)
{
    struct cause_total *total = &study->totals[cause];
    enum remedy remedy = total->finding.remedy;

    if (!total->loop)
        return;
    struct finding *finding = &advice->findings[advice->count++];

    *finding = (struct finding){
        .cause = cause,
        .is_at_limit = cause != CAUSE_UNEXPLAINED && remedy_is_for_limit(remedy),
        .speedup = cause == CAUSE_UNEXPLAINED ? NAN : speedup_of(study, total),
    };
    text_copy(finding->loop, sizeof(finding->loop),
              *total->loop->place.loop ? text_base_name(total->loop->place.loop)
                                       : total->loop->place.function);
    put_into_words(study, total, finding);
    *total = (struct cause_total){ 0 };
}

/* A point is unexplained only if most of its time is. */
static enum cause main_cause(const struct study *study)
{
    enum cause main = CAUSE_UNEXPLAINED;

    if (study->totals[CAUSE_UNEXPLAINED].main_s > study->known_s / 2)
        return main;
    for (enum cause cause = 0; cause < CAUSE_UNEXPLAINED; cause++) {
        if (study->totals[cause].main_s >
            (main == CAUSE_UNEXPLAINED ? 0 : study->totals[main].main_s))
            main = cause;
    }
    return main;
}

static enum cause most_saving_cause(const struct study *study)
{
    enum cause best = 0;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (study->totals[cause].saved_s > study->totals[best].saved_s)
            best = cause;
    }
    return best;
}

static void set_traffic(const struct study *study, struct loop_advice *advice)
{
    double bytes = study->point->bytes, miss_bytes[CACHE_LEVELS];

    if (!(bytes > 0 && study->observed_bytes > 0) ||
        study->observed_bytes < OBSERVED_BYTES_MIN * study->point->loops.bytes)
        return;
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        miss_bytes[level] = study->miss_bytes[level] * bytes / study->observed_bytes;
    advice->traffic = cache_traffic_from_misses(bytes, miss_bytes, CACHE_LEVELS);
}

void loop_advice_give(const struct point *point, const struct roofs *roofs,
                      const struct machine_model *model, struct loop_advice *advice)
{
    struct study study = { .point = point,
                           .model = model,
                           .threads = fmax(point->busy_threads, 1) };

    *advice = (struct loop_advice){ 0 };
    if (point->usable.cpus > 0)
        study.threads = fmax(fmin(study.threads, point->usable.cpus), 1);
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        study.contention[level] = machine_contention(roofs, level, study.threads);
    for (size_t i = 0; i < point->loops.count; i++)
        add_loop(&study, &point->loops.items[i], advice);
    set_traffic(&study, advice);
    if (!(study.known_s > 0) || study.known_s < KNOWN_TIME_MIN * point->loops.seconds)
        return;
    take_finding(&study, main_cause(&study), advice);
    while (advice->count < INHERITED_FINDINGS_MAX &&
           speedup_of(&study, &study.totals[most_saving_cause(&study)]) >= TOLD_SPEEDUP_MIN)
        take_finding(&study, most_saving_cause(&study), advice);
}
