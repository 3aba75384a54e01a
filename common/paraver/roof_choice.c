#include "common/paraver/roof_choice.h"

#include "common/base/array.h"

static bool lacks(uint32_t declared, unsigned member)
{
    return declared && !(declared & 1U << member);
}

static uint32_t wanted_types(const struct prv_trace *trace, const struct counter_request *declared)
{
    bool is_single = trace && trace->flops_f32 > trace->flops_f64;

    return declared->data_types ?: 1U << (is_single ? TYPE_F32 : TYPE_F64);
}

/* Below 0 if `a` suits better. */
static int compare_roofs(const struct roof *a, const struct roof *b, uint32_t isas, uint32_t types)
{
    int order = COMPARE(lacks(isas, a->isa), lacks(isas, b->isa));

    if (order == 0)
        order = COMPARE(lacks(types, a->type), lacks(types, b->type));
    if (order == 0)
        order = COMPARE(a->type > TYPE_F64, b->type > TYPE_F64);
    if (order == 0)
        order = COMPARE(a->threads, b->threads);
    if (order == 0)
        order = COMPARE(b->compute.usual.rate, a->compute.usual.rate);
    return order;
}

static bool is_allowed(const struct prv_roof_request *request, const struct roof *roof)
{
    if (request->needs_declared_type && lacks(request->declared.data_types, roof->type))
        return false;
    return !request->threads || roof->threads == request->threads;
}

static const struct roof *find_best(const struct prv_roof_request *request,
                                    const struct roofs *roofs, const struct prv_trace *trace)
{
    uint32_t types = wanted_types(trace, &request->declared);
    const struct roof *best = NULL;

    for (size_t i = 0; i < roofs->count; i++) {
        const struct roof *roof = &roofs->items[i];

        if (is_allowed(request, roof) &&
            (!best || compare_roofs(roof, best, request->declared.isas, types) <= 0))
            best = roof;
    }
    return best;
}

bool prv_roof_choice_can_take(const struct prv_roof_choice *choice, const char *machine_name)
{
    if (choice->request.machine_name)
        return strcmp(machine_name, choice->request.machine_name) == 0;
    return !choice->machine_name || strcmp(machine_name, choice->machine_name) < 0;
}

int prv_roof_choice_offer(struct prv_roof_choice *choice, const char *machine_name,
                          struct roofs roofs)
{
    if (!prv_roof_choice_can_take(choice, machine_name) ||
        !find_best(&choice->request, &roofs, NULL)) {
        roofs_free(&roofs);
        return 0;
    }
    prv_roof_choice_clear(choice);
    choice->roofs = roofs;
    choice->machine_name = strdup(machine_name);
    return choice->machine_name ? 0 : -ENOMEM;
}

void prv_roof_choice_finish(struct prv_roof_choice *choice, const struct prv_trace *trace)
{
    const struct counter_request *declared = &choice->request.declared;
    const struct roof *roof = find_best(&choice->request, &choice->roofs, trace);

    if (!roof)
        return;
    choice->roof = *roof;
    choice->roofline = prv_roofline_of(roof, choice->request.per_thread);
    choice->suits_trace = !trace || (!lacks(declared->isas, roof->isa) &&
                                     !lacks(wanted_types(trace, declared), roof->type));
}

const struct prv_roofline *prv_roof_choice_roofline(const struct prv_roof_choice *choice)
{
    return choice->machine_name ? &choice->roofline : NULL;
}

void prv_roof_choice_clear(struct prv_roof_choice *choice)
{
    free(choice->machine_name);
    roofs_free(&choice->roofs);
    *choice = (struct prv_roof_choice){ .request = choice->request };
}
