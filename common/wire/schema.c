#include "common/wire/schema.h"

#include <signal.h>

#include "common/base/array.h"

/* Each macro describes a member of the struct that TYPE names at that point. */
#define MEMBER(name) (((TYPE *)0)->name)
#define AT(name) .offset = offsetof(TYPE, name), .size = sizeof(__typeof__(MEMBER(name)))
#define CHILDREN(table) .children = (table), .child_count = ARRAY_LENGTH(table)

/* clang-format off */
#define UP_TO(name, largest) { VALUE_UNSIGNED, AT(name), .limit = (largest) }
#define FLAG(name) UP_TO(name, 1)
#define UNSIGNED(name) UP_TO(name, sizeof(MEMBER(name)) == 8 ? UINT64_MAX : UINT32_MAX)
#define SINCE(version, name, largest) { VALUE_UNSIGNED, AT(name), .limit = (largest), .since = (version) }
#define INT32(name) { VALUE_INT32, AT(name) }
#define DOUBLE(name) { VALUE_DOUBLE, AT(name) }
#define TEXT(name) { VALUE_TEXT, AT(name) }
#define STRING(name) { VALUE_STRING, AT(name) }
#define STRUCT(name, members) { VALUE_STRUCT, AT(name), CHILDREN(members) }
#define STRUCTS(name, members) \
    &(const struct field){ VALUE_STRUCT, .size = sizeof(MEMBER(name)[0]), CHILDREN(members) }
#define COUNTED_ARRAY(name, count, members) \
    { VALUE_COUNTED_ARRAY, AT(name), ARRAY_LENGTH(MEMBER(name)), offsetof(TYPE, count), \
      .children = STRUCTS(name, members) }
#define LIST(name, count, most, element) \
    { VALUE_LIST, AT(name), (most), offsetof(TYPE, count), .children = (element) }

static const struct field one_counter = { VALUE_UNSIGNED, .size = 8, .limit = UINT64_MAX };
static const struct field one_double = { VALUE_DOUBLE, .size = sizeof(double) };
static const struct field one_float = { VALUE_DOUBLE, .size = sizeof(float) };
static const struct field one_string = { VALUE_STRING, .size = sizeof(char *) };

#define TYPE struct event
static const struct field event[] = {
    TEXT(name), UP_TO(role, EVENT_ROLE_COUNT - 1), INT32(weight), UNSIGNED(precision_bits),
    UNSIGNED(width_bits), UP_TO(pass, UINT8_MAX), FLAG(is_estimate),
    SINCE(3, omits_prefetches, 1), SINCE(3, most_weight, INT32_MAX), SINCE(3, most_width_bits, UINT32_MAX),
};
#undef TYPE

#define TYPE struct process_info
static const struct field process[] = {
    UNSIGNED(id), UP_TO(pass, PASS_MAX - 1), INT32(rank), UP_TO(world_size, WORLD_SIZE_MAX),
    FLAG(has_regions), FLAG(has_ledger_file), UNSIGNED(start_ns), TEXT(host),
    TEXT(source), TEXT(source_reason), COUNTED_ARRAY(events.events, events.count, event),
    UP_TO(events.pass_count, PASS_MAX), FLAG(events.misses_flop_kinds),
    UNSIGNED(events.assumed_access_bits), UNSIGNED(events.widest_access_bits),
    UNSIGNED(events.declared_precision_bits),
    { VALUE_TEXT, AT(name), .since = 3 }, SINCE(3, pid, INT32_MAX), SINCE(3, end_signal, NSIG - 1),
    SINCE(3, sample_period_ns, UINT32_MAX), SINCE(3, knows_off_cpu, 1), SINCE(3, started_programs, 1),
    SINCE(3, quota.millicpus, UINT32_MAX), SINCE(3, quota.group, UINT64_MAX),
    SINCE(3, events.most_access_bits, UINT32_MAX), SINCE(3, lifetime_ns, UINT64_MAX),
    SINCE(3, stalled_ns, UINT64_MAX),
};
#undef TYPE

#define TYPE struct memory_level
static const struct field memory_level[] = {
    TEXT(name), UNSIGNED(size_bytes), UNSIGNED(instances), UNSIGNED(sharing_threads),
};
#undef TYPE

#define TYPE struct machine
static const struct field machine[] = {
    TEXT(arch), TEXT(vendor), TEXT(model_name), COUNTED_ARRAY(levels, level_count, memory_level),
};
#undef TYPE

#define RANGE(name) /* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name takes none */ \
    SINCE(3, name.first, UINT16_MAX), SINCE(3, name.last, UINT16_MAX), SINCE(3, name.count, UINT16_MAX)

#define TYPE struct culprit
static const struct field culprit[] = {
    UNSIGNED(address), TEXT(text), FLAG(is_store), FLAG(revisits), FLAG(skips_lines),
    FLAG(suits_interchange), UNSIGNED(size), UNSIGNED(run_length), UNSIGNED(stride), UNSIGNED(span),
};
#undef TYPE

#define TYPE struct site_evidence
static const struct field evidence[] = {
    { VALUE_FIXED_ARRAY, AT(operations), CLASS_COUNT, .children = &one_counter },
    UNSIGNED(observation.windows), UNSIGNED(observation.known_groups),
    { VALUE_FIXED_ARRAY, AT(observation.values), OBSERVED_COUNT, .children = &one_float },
    { VALUE_FIXED_ARRAY, AT(observation.culprits), CULPRIT_COUNT,
      .children = STRUCTS(observation.culprits, culprit) },
};
#undef TYPE

#define TYPE struct row
static const struct field row[] = {
    UNSIGNED(thread.serial), UNSIGNED(thread.creation_order), INT32(thread.openmp_number),
    STRING(name), UP_TO(kind, ROW_KIND_COUNT - 1), UP_TO(busy_cores, UINT16_MAX),
    FLAG(outermost), FLAG(open), FLAG(incomplete), UNSIGNED(calls),
    UNSIGNED(first_ns), UNSIGNED(last_ns),
    UNSIGNED(totals.time_ns), UNSIGNED(totals.uncounted_ns), UNSIGNED(totals.scaled_ns),
    UNSIGNED(totals.overhead_ps),
    { VALUE_COUNTS, AT(totals.events), EVENT_MAX, .children = &one_counter },
    SINCE(3, id, UINT32_MAX), SINCE(3, parent, UINT32_MAX), SINCE(3, totals.off_cpu_ns, UINT64_MAX),
    SINCE(3, totals.kernel_ns, UINT64_MAX), SINCE(3, totals.waiting_ns, UINT64_MAX),
    RANGE(thread.affinity.cpus), RANGE(thread.affinity.cores),
    { VALUE_LIST, AT(evidence), 1, offsetof(TYPE, evidence_count), .children = STRUCTS(evidence, evidence),
      .since = 3 },
    SINCE(3, instructions, UINT64_MAX),
};
#undef TYPE

#define TYPE struct notice
static const struct field notice[] = {
    UP_TO(kind, NOTICE_KIND_COUNT - 1), TEXT(region), TEXT(detail),
};
#undef TYPE

#define TYPE struct run_request
static const struct field request[] = {
    UNSIGNED(run_id), UNSIGNED(record_id), FLAG(is_detached), UP_TO(launcher_pid, INT32_MAX),
    TEXT(launcher_host), TEXT(listen), STRING(app_name), STRING(command), TEXT(date),
    UP_TO(aggregation, AGGREGATION_COUNT - 1), UNSIGNED(metrics), STRING(machine_name),
    STRUCT(machine, machine),
};
#undef TYPE

#define TYPE struct ack
static const struct field ack[] = {
    UNSIGNED(sequence), UNSIGNED(incarnation), UNSIGNED(period_ms), FLAG(is_taken),
};
#undef TYPE

#define TYPE struct address_request
static const struct field address_request[] = { STRING(listen), TEXT(key.hex) };
#undef TYPE

#define TYPE struct collector_address
static const struct field address[] = { STRING(results_dir), STRING(network), TEXT(key.hex) };
#undef TYPE

#define TYPE struct sampled_call
static const struct field call[] = {
    UNSIGNED(id), UNSIGNED(parent), UP_TO(kind, CALL_KIND_COUNT - 1), UNSIGNED(samples), STRING(site),
};
#undef TYPE

#define TYPE struct snapshot
static const struct field snapshot[] = {
    UNSIGNED(run_id), UNSIGNED(sequence), STRUCT(process, process),
    UP_TO(state, PROCESS_STATE_COUNT - 1),
    LIST(machines, machine_count, 1, STRUCTS(machines, machine)),
    LIST(requests, request_count, 1, STRUCTS(requests, request)),
    LIST(rows, row_count, SNAPSHOT_ROWS_MAX, STRUCTS(rows, row)),
    LIST(notices, notice_count, SNAPSHOT_NOTICES_MAX, STRUCTS(notices, notice)),
    { VALUE_LIST, AT(calls), SNAPSHOT_ROWS_MAX, offsetof(TYPE, call_count), .children = STRUCTS(calls, call),
      .since = 3 },
};
#undef TYPE

#define TYPE struct run_progress
static const struct field progress[] = { UP_TO(passes_needed, PASS_MAX), TEXT(backend) };
#undef TYPE

#define TYPE struct run_closing
static const struct field closing[] = {
    UNSIGNED(run_id), INT32(ending.exit_status), INT32(ending.signal),
    UP_TO(ending.passes, PASS_MAX), FLAG(ending.abandoned),
    LIST(warnings.items, warnings.count, UINT32_MAX, &one_string),
    UP_TO(fate, RUN_FATE_COUNT - 1),
};
#undef TYPE

#define TYPE struct point
static const struct field point[] = {
    STRING(label), STRING(short_name), DOUBLE(flops), DOUBLE(bytes), DOUBLE(runtime_s), UNSIGNED(calls),
    UNSIGNED(ranks), UNSIGNED(threads), UNSIGNED(quality), UNSIGNED(precision_bits),
    UP_TO(traffic.levels, CACHE_LEVELS), DOUBLE(traffic.l1_miss_bytes),
    { VALUE_FIXED_ARRAY, AT(traffic.served), CACHE_LEVELS + 1, .children = &one_double },
    DOUBLE(intensity), DOUBLE(flops_per_second), DOUBLE(bytes_per_second), DOUBLE(line_utilization),
    { VALUE_FIXED_ARRAY, AT(mix), MIX_PART_COUNT, .children = &one_double },
    UNSIGNED(samples), STRING(place.function), STRING(place.source), STRING(place.loop), STRING(place.inlined),
    { VALUE_FIXED_ARRAY, AT(time_parts), TIME_PART_COUNT, .children = &one_double },
    DOUBLE(overhead_s), DOUBLE(flops_range.least), DOUBLE(flops_range.most),
    DOUBLE(bytes_range.least), DOUBLE(bytes_range.most),
};
#undef TYPE

#define TYPE struct reported_point
static const struct field reported_point[] = {
    STRUCT(point, point), UP_TO(status, VERDICT_STATUS_COUNT - 1), TEXT(verdict.limit),
    DOUBLE(verdict.headroom), UP_TO(verdict.isa, ISA_COUNT - 1), UP_TO(verdict.type, TYPE_COUNT - 1),
    UNSIGNED(verdict.roof_threads), FLAG(verdict.scaled), TEXT(verdict.doubt),
};
#undef TYPE

#define TYPE struct reported_finding
static const struct field reported_finding[] = {
    STRING(point_name), UP_TO(finding.cause, CAUSE_COUNT - 1), TEXT(finding.evidence),
    DOUBLE(finding.speedup), DOUBLE(finding.saving_s),
};
#undef TYPE

#define TYPE struct run_report
static const struct field report[] = {
    STRING(failure), STRING(path), STRING(backend), STRING(backend_reason), UNSIGNED(processes),
    LIST(warnings.items, warnings.count, UINT32_MAX, &one_string),
    LIST(points.items, points.count, UINT32_MAX, STRUCTS(points.items, reported_point)),
    LIST(hotspots.items, hotspots.count, UINT32_MAX, STRUCTS(points.items, reported_point)),
    UNSIGNED(hotspot_count), UP_TO(hotspot_mode, AGGREGATION_COUNT - 1), UNSIGNED(metrics), DOUBLE(total_s),
    UP_TO(aggregation, AGGREGATION_COUNT - 1),
    LIST(findings, finding_count, UINT32_MAX, STRUCTS(findings, reported_finding)),
    DOUBLE(outside_regions_s), DOUBLE(stalled_s),
};
#undef TYPE
/* clang-format on */

#define TYPE struct message
const struct field message_bodies[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_SNAPSHOT] = STRUCT(snapshot, snapshot),
    [MESSAGE_ACK] = STRUCT(ack, ack),
    [MESSAGE_OPEN_RUN] = STRUCT(request, request),
    [MESSAGE_RUN_OPENED] = UNSIGNED(run_id),
    [MESSAGE_ASK_PROGRESS] = UNSIGNED(run_id),
    [MESSAGE_PROGRESS] = STRUCT(progress, progress),
    [MESSAGE_CLOSE_RUN] = STRUCT(closing, closing),
    [MESSAGE_REPORT] = STRUCT(report, report),
    [MESSAGE_BACKEND_FAILED] = STRING(text),
    [MESSAGE_REFUSAL] = STRING(text),
    [MESSAGE_ASK_ADDRESS] = STRUCT(address_request, address_request),
    [MESSAGE_ADDRESS] = STRUCT(address, address),
    [MESSAGE_HEARTBEAT] = UNSIGNED(run_id),
    [MESSAGE_IMPORT_RUN] = STRUCT(request, request),
};
