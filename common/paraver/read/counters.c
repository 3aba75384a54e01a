#include "common/paraver/read/counters.h"

#include <ctype.h>

#include "common/base/array.h"

/* Most trusted first. A burst takes its FLOPs from one family, and its accesses from one. */
enum family {
    FLOPS_INTEL,
    FLOPS_AMD,
    FLOPS_ZEN1,
    FLOPS_BY_PRECISION,
    FLOPS_PRESET, /* leaves vectors out on some CPUs */
    MEMORY_INTEL,
    MEMORY_INTEL_UOPS,
    MEMORY_AMD,
    MEMORY_PRESET,
    FAMILY_COUNT
};

enum access_kind { ANY_ACCESS, LOADS, STORES };

/* clang-format off */
#define INTEL(umask, type, precision, width) \
    { "FP_ARITH_INST_RETIRED:" umask, type, FLOPS_INTEL, precision, width, ANY_ACCESS }
#define FLOPS_OF(family, name, type, precision) { name, type, family, precision, 0, ANY_ACCESS }
#define ZEN1(umask, precision) \
    FLOPS_OF(FLOPS_ZEN1, "RETIRED_SSE_AVX_OPERATIONS:" umask "_FLOPS", 0, precision)
#define MEMORY(family, name, type, access) { name, type, family, 0, 0, access }

static const struct counter {
    const char *name;
    uint32_t usual_type;
    enum family family;
    uint32_t precision_bits; /* 0 if it counts both */
    uint32_t width_bits;     /* 0 if it counts FLOPs and not instructions */
    enum access_kind access;
} counters[] = {
    INTEL("SCALAR_DOUBLE",      44548973, 64, 64),
    INTEL("SCALAR_SINGLE",      44827185, 32, 32),
    INTEL("128B_PACKED_DOUBLE", 44561246, 64, 128),
    INTEL("128B_PACKED_SINGLE", 44721282, 32, 128),
    INTEL("256B_PACKED_DOUBLE", 44995982, 64, 256),
    INTEL("256B_PACKED_SINGLE", 44784441, 32, 256),
    INTEL("512B_PACKED_DOUBLE", 44021956, 64, 512),
    INTEL("512B_PACKED_SINGLE", 44447523, 32, 512),
    FLOPS_OF(FLOPS_AMD, "RETIRED_SSE_AVX_FLOPS:ANY", 0, 0),
    ZEN1("DP_MULT_ADD", 64), ZEN1("DP_ADD_SUB", 64), ZEN1("DP_MULT", 64), ZEN1("DP_DIV", 64),
    ZEN1("SP_MULT_ADD", 32), ZEN1("SP_ADD_SUB", 32), ZEN1("SP_MULT", 32), ZEN1("SP_DIV", 32),
    FLOPS_OF(FLOPS_BY_PRECISION, "PAPI_DP_OPS", 42000104, 64),
    FLOPS_OF(FLOPS_BY_PRECISION, "PAPI_SP_OPS", 42000103, 32),
    FLOPS_OF(FLOPS_PRESET, "PAPI_FP_OPS", 42000102, 0),
    MEMORY(MEMORY_INTEL, "MEM_INST_RETIRED:ALL_LOADS",  44723342, LOADS),
    MEMORY(MEMORY_INTEL, "MEM_INST_RETIRED:ALL_STORES", 44604811, STORES),
    MEMORY(MEMORY_INTEL, "MEM_INST_RETIRED:ALL", 0, ANY_ACCESS),
    MEMORY(MEMORY_INTEL, "MEM_INST_RETIRED:ANY", 0, ANY_ACCESS),
    MEMORY(MEMORY_INTEL_UOPS, "MEM_UOPS_RETIRED:ALL_LOADS",  0, LOADS),
    MEMORY(MEMORY_INTEL_UOPS, "MEM_UOPS_RETIRED:ALL_STORES", 0, STORES),
    MEMORY(MEMORY_AMD, "LS_DISPATCH:LD_DISPATCH",    0, LOADS),
    MEMORY(MEMORY_AMD, "LS_DISPATCH:STORE_DISPATCH", 0, STORES),
    MEMORY(MEMORY_AMD, "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH", 0, ANY_ACCESS),
    MEMORY(MEMORY_AMD, "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH", 0, ANY_ACCESS),
    MEMORY(MEMORY_PRESET, "PAPI_LD_INS",  42000053, LOADS),
    MEMORY(MEMORY_PRESET, "PAPI_SR_INS",  42000054, STORES),
    MEMORY(MEMORY_PRESET, "PAPI_LST_INS", 42000060, ANY_ACCESS),
};
/* clang-format on */
_Static_assert(ARRAY_LENGTH(counters) == PRV_COUNTER_COUNT, "the count is that of the table");

const char *prv_counter_name(int counter)
{
    return counters[counter].name;
}

uint32_t prv_counter_usual_type(int counter)
{
    return counters[counter].usual_type;
}

/* The length of the privilege modifier that the name ends in, or 0. Any other modifier or unit mask
 * changes what is counted. */
static size_t last_modifier_length(const char *name, size_t length)
{
    static const char *const modifiers[] = { ":u", ":k", ":u=1", ":k=0", ":k=1" };

    for (size_t i = 0; i < ARRAY_LENGTH(modifiers); i++) {
        size_t size = strlen(modifiers[i]);

        if (length > size && strncasecmp(name + length - size, modifiers[i], size) == 0)
            return size;
    }
    return 0;
}

static size_t without_modifiers(const char *name, size_t length)
{
    while (last_modifier_length(name, length))
        length -= last_modifier_length(name, length);
    return length;
}

/* libpfm4 takes a dot for a colon. */
static bool is_named(const struct counter *counter, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (counter->name[i] != (name[i] == '.' ? ':' : toupper((unsigned char)name[i])))
            return false;
    }
    return !counter->name[length];
}

int prv_counter_find(const char *name, size_t length)
{
    const char *end = name + without_modifiers(name, length);
    const char *prefix_end = memmem(name, (size_t)(end - name), "::", 2);

    if (prefix_end)
        name = prefix_end + 2;
    for (int i = 0; i < PRV_COUNTER_COUNT; i++) {
        if (is_named(&counters[i], name, (size_t)(end - name)))
            return i;
    }
    return PRV_NO_COUNTER;
}

static uint64_t members_of(enum family first, enum family last)
{
    uint64_t members = 0;

    for (int i = 0; i < PRV_COUNTER_COUNT; i++)
        members |= (uint64_t)(counters[i].family >= first && counters[i].family <= last) << i;
    return members;
}

uint64_t prv_memory_counters(void)
{
    return members_of(MEMORY_INTEL, FAMILY_COUNT - 1);
}

/* The mean operand width of the declared ISAs: the widest would overstate mixed code. */
uint32_t prv_assumed_access_bits(const struct counter_request *declared)
{
    enum { LEAST_SCALABLE_BYTES = 16 };
    enum data_type type = declared->data_types ? __builtin_ctz(declared->data_types) : TYPE_F64;
    uint32_t sum = 0, count = 0;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        int bytes = isa_vector_bytes(isa);

        if (!(declared->isas & 1U << isa))
            continue;
        if (bytes == WIDTH_SET_BY_CPU)
            bytes = LEAST_SCALABLE_BYTES;
        sum += bytes == WIDTH_OF_ELEMENT ? data_type_bytes(type) : (uint32_t)bytes;
        count++;
    }
    return count ? 8 * sum / count : 8 * data_type_bytes(type);
}

static uint64_t best_family(uint64_t active)
{
    if (!active)
        return 0;
    enum family family = counters[__builtin_ctzll(active)].family;
    return active & members_of(family, family);
}

static void use_counter(struct prv_formula *formula, int index, enum event_role role)
{
    if (index == PRV_NO_COUNTER)
        return;
    const struct counter *counter = &counters[index];
    formula->used |= UINT64_C(1) << index;
    formula->counters[formula->set.count] = (uint8_t)index;
    formula->set.events[formula->set.count++] = (struct event){
        .role = role,
        .weight =
            counter->width_bits ? (int32_t)(counter->width_bits / counter->precision_bits) : 1,
        .precision_bits = counter->precision_bits,
        .width_bits = counter->width_bits,
    };
}

static void use_memory_counters(struct prv_formula *formula, uint64_t family)
{
    int found[] = { PRV_NO_COUNTER, PRV_NO_COUNTER, PRV_NO_COUNTER };

    for (uint64_t left = family; left; left &= left - 1)
        found[counters[__builtin_ctzll(left)].access] = __builtin_ctzll(left);
    bool has_both = found[LOADS] != PRV_NO_COUNTER && found[STORES] != PRV_NO_COUNTER;
    formula->loads = found[LOADS];
    formula->stores = found[STORES];
    formula->accesses = has_both ? PRV_NO_COUNTER : found[ANY_ACCESS];
    if (formula->accesses != PRV_NO_COUNTER) {
        use_counter(formula, formula->accesses, EVENT_ACCESSES);
        return;
    }
    use_counter(formula, formula->loads, EVENT_ACCESSES);
    use_counter(formula, formula->stores, EVENT_ACCESSES);
    formula->lacks_loads_or_stores = family && !has_both;
}

void prv_formula_make(struct prv_formula *formula, uint64_t active, uint64_t in_trace,
                      uint32_t assumed_access_bits)
{
    uint64_t with_widths = members_of(FLOPS_INTEL, FLOPS_INTEL);
    uint64_t flops = best_family(active & ~prv_memory_counters());

    *formula = (struct prv_formula){ .active = active,
                                     .flop_kinds = (uint32_t)flops,
                                     .lacks_widths = !flops && (in_trace & with_widths) };
    /* With widths counted, a burst without FP operands has none, and so no bytes. */
    formula->set.assumed_access_bits = flops & with_widths ? 0 : assumed_access_bits;
    for (; flops; flops &= flops - 1)
        use_counter(formula, __builtin_ctzll(flops), EVENT_FLOPS);
    use_memory_counters(formula, best_family(active & prv_memory_counters()));
}

static double load_share(const struct prv_formula *formula, const uint64_t *counts)
{
    double loads = formula->loads == PRV_NO_COUNTER ? NAN : (double)counts[formula->loads];
    double stores = formula->stores == PRV_NO_COUNTER ? NAN : (double)counts[formula->stores];

    if (formula->accesses == PRV_NO_COUNTER)
        return point_ratio(loads, loads + stores);
    double all = (double)counts[formula->accesses];
    double share = point_ratio(isnan(loads) ? all - stores : loads, all);
    /* Counters are read one after another, so a part can pass the whole. */
    return isnan(share) ? NAN : fmin(fmax(share, 0), 1);
}

static enum prv_isa isa_of_width(uint32_t bits)
{
    if (bits <= 64)
        return PRV_SCALAR;
    if (bits == 128)
        return PRV_SSE;
    return bits == 256 ? PRV_AVX2 : PRV_AVX512;
}

void prv_formula_apply(const struct prv_formula *formula, const uint64_t counts[PRV_COUNTER_COUNT],
                       struct prv_burst *burst, struct prv_trace *trace)
{
    uint64_t event_counts[EVENT_MAX];
    double isa_flops[PRV_ISA_COUNT] = { 0 };

    for (size_t i = 0; i < formula->set.count; i++) {
        const struct event *event = &formula->set.events[i];

        event_counts[i] = counts[formula->counters[i]];
        if (event->width_bits)
            isa_flops[isa_of_width(event->width_bits)] += (double)event_counts[i] * event->weight;
    }
    struct derived derived = derive(&formula->set, event_counts, 1);
    bool lacks_bytes = (derived.quality & QUALITY_BYTES_MISSING) || formula->lacks_widths;
    burst->flops = derived.quality & QUALITY_FLOPS_MISSING ? NAN : derived.flops;
    burst->bytes = lacks_bytes ? NAN : derived.bytes;
    burst->load_share = load_share(formula, counts);
    trace->flops_f32 += derived.flops_f32;
    trace->flops_f64 += derived.flops_f64;
    double scale = derived.flops > 0 ? PRV_WHOLE_SHARE / derived.flops : 0;
    for (size_t isa = 0; isa < PRV_ISA_COUNT; isa++)
        burst->isa_shares[isa] = (uint16_t)lrint(isa_flops[isa] * scale);
}
