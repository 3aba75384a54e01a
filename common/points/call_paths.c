#include "common/points/call_paths.h"

#include <errno.h>
#include <stdbool.h>

#include "common/base/array.h"

struct walk {
    const struct named_call *calls;
    double *inclusive; /* samples, for each call */
    /* The calls by which a team's first thread enters its parallel part, by function. */
    const struct named_call **openings;
    size_t opening_count;
    call_path_visitor *visit;
    void *context;
};

static const struct named_call *caller_of(const struct walk *walk, const struct named_call *call)
{
    return call->caller == NO_CALLER ? NULL : &walk->calls[call->caller];
}

/* Whether only libc lies above it, as above a thread's own function. */
static bool starts_a_thread(const struct walk *walk, const struct named_call *call)
{
    const struct named_call *above = caller_of(walk, call);

    while (above && above->kind == CALL_IN_SUPPORT)
        above = caller_of(walk, above);
    return !above;
}

static bool is_called_back(const struct walk *walk, const struct named_call *call)
{
    return call->kind == CALL_IN_PROGRAM && caller_of(walk, call) &&
           caller_of(walk, call)->kind == CALL_IN_WAITING;
}

static int compare_functions(const void *left, const void *right)
{
    const struct named_call *a = *(const struct named_call *const *)left,
                            *b = *(const struct named_call *const *)right;

    return strcmp(a->function, b->function);
}

static size_t first_opening_from(const struct walk *walk, const struct named_call *call)
{
    size_t low = 0;

    for (size_t high = walk->opening_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare_functions(&walk->openings[middle], &call) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A stack that is being put together, from its innermost call outwards. */
struct stack {
    const struct named_call *calls[CALL_PATH_MAX];
    size_t count;
};

/* The program's entry point, and the functions of libc that start main or a thread. */
static size_t count_start_up(const struct stack *stack)
{
    size_t count = 0;

    while (count + 1 < stack->count) {
        const struct named_call *call = stack->calls[stack->count - 1 - count];
        bool is_entry_point =
            count == 0 && *call->path && stack->calls[stack->count - 2]->kind == CALL_IN_SUPPORT;

        if (call->kind != CALL_IN_SUPPORT && !is_entry_point)
            break;
        count++;
    }
    return count;
}

static int visit_stack(const struct walk *walk, const struct stack *stack, double samples)
{
    struct call_step steps[CALL_PATH_MAX];
    size_t count = 0;

    for (size_t level = stack->count - count_start_up(stack); level-- > 0;) {
        const struct named_call *call = stack->calls[level];

        if (call->kind == CALL_IN_WAITING && level > 0)
            continue;
        steps[count] = (struct call_step){ call, count ? steps[count - 1].call->line : "" };
        count++;
    }
    return walk->visit(steps, count, samples, walk->context);
}

/* Goes outwards from `call`. If `stops_at_team`, it returns the call by which a worker entered its
 * parallel part, after adding that. Otherwise it returns NULL. */
static const struct named_call *climb(const struct walk *walk, const struct named_call *call,
                                      bool stops_at_team, struct stack *stack)
{
    for (; call && stack->count < CALL_PATH_MAX; call = caller_of(walk, call)) {
        stack->calls[stack->count++] = call;
        if (stops_at_team && is_called_back(walk, call) &&
            starts_a_thread(walk, caller_of(walk, call)))
            return call;
    }
    return NULL;
}

/* A worker's samples go to the stacks on which the first thread ran the same part, in proportion.
 */
static int visit_leaf(const struct walk *walk, const struct named_call *leaf)
{
    struct stack stack;
    double opened = 0;
    int result = 0;

    stack.count = 0;
    const struct named_call *part = climb(walk, leaf, true, &stack);
    size_t first = part ? first_opening_from(walk, part) : 0, end = first,
           inner_count = stack.count;
    for (; part && end < walk->opening_count && compare_functions(&walk->openings[end], &part) == 0;
         end++)
        opened += walk->inclusive[walk->openings[end] - walk->calls];
    if (!(opened > 0))
        return visit_stack(walk, &stack, (double)leaf->samples);
    for (size_t i = first; result == 0 && i < end; i++) {
        stack.count = inner_count;
        climb(walk, caller_of(walk, walk->openings[i]), false, &stack);
        result = visit_stack(walk, &stack,
                             (double)leaf->samples *
                                 walk->inclusive[walk->openings[i] - walk->calls] / opened);
    }
    return result;
}

/* One part has a call for each address in it. Those of one caller become one opening. */
static void find_openings(struct walk *walk, size_t count, const struct named_call **last_of_caller)
{
    for (size_t i = 0; i < count; i++) {
        const struct named_call *call = &walk->calls[i];

        if (!is_called_back(walk, call) || starts_a_thread(walk, caller_of(walk, call)))
            continue;
        const struct named_call **last = &last_of_caller[call->caller];
        if (*last && compare_functions(last, &call) == 0)
            walk->inclusive[*last - walk->calls] += walk->inclusive[i];
        else
            walk->openings[walk->opening_count++] = *last = call;
    }
    qsort(walk->openings, walk->opening_count, sizeof(void *), compare_functions);
}

int call_paths_visit(const struct call_graph *graph, call_path_visitor *visit, void *context)
{
    struct walk walk = { .calls = graph->calls,
                         .inclusive = calloc(graph->count + 1, sizeof(double)),
                         .openings = calloc(2 * graph->count + 1, sizeof(void *)),
                         .visit = visit,
                         .context = context };
    int result = walk.inclusive && walk.openings ? 0 : -ENOMEM;

    for (size_t i = graph->count; result == 0 && i-- > 0;) {
        walk.inclusive[i] += (double)graph->calls[i].samples;
        if (graph->calls[i].caller != NO_CALLER)
            walk.inclusive[graph->calls[i].caller] += walk.inclusive[i];
    }
    if (result == 0)
        find_openings(&walk, graph->count, walk.openings + graph->count);
    for (size_t i = 0; result == 0 && i < graph->count; i++) {
        if (graph->calls[i].samples)
            result = visit_leaf(&walk, &graph->calls[i]);
    }
    free(walk.inclusive);
    free(walk.openings);
    return result;
}
