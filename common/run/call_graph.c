#include "common/run/call_graph.h"

#include <errno.h>

#include "common/base/array.h"
#include "common/base/text.h"

static void free_strings(struct named_call *call)
{
    free(call->function);
    free(call->path);
    free(call->line);
}

int call_graph_add(struct call_graph *graph, const struct named_call *call)
{
    struct named_call copy = *call;

    if ((call->caller != NO_CALLER && call->caller >= graph->count) ||
        call->kind >= CALL_KIND_COUNT)
        return -EBADMSG;
    copy.function = text_as_utf8(call->function ?: "");
    copy.path = text_as_utf8(call->path ?: "");
    copy.line = text_as_utf8(call->line ?: "");
    if (copy.function && copy.path && copy.line &&
        ARRAY_APPEND(graph->calls, graph->count, copy) == 0)
        return 0;
    free_strings(&copy);
    return -ENOMEM;
}

void call_graph_clear(struct call_graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free_strings(&graph->calls[i]);
    free(graph->calls);
    *graph = (struct call_graph){ 0 };
}
