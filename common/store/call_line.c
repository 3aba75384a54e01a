#include "common/store/call_line.h"

#include <errno.h>

#include "common/files/json.h"
#include "common/files/jsonl.h"

static const char *const kind_names[CALL_KIND_COUNT + 1] = { "program", "support", "waiting" };

void call_put(json_object *line, const struct named_call *call)
{
    if (call->caller != NO_CALLER)
        json_put_count(line, "caller", call->caller);
    json_put_text(line, "function", call->function);
    json_put_text(line, "in", kind_names[call->kind]);
    json_put_text(line, "path", call->path);
    json_put_count(line, "address", call->address);
    if (*call->line)
        json_put_text(line, "line", call->line);
    json_put_count(line, "samples", call->samples);
}

int call_take(json_object *line, struct call_graph *graph)
{
    json_object *caller = json_object_object_get(line, "caller");
    int kind = json_get_choice(line, "in", kind_names);

    if (kind < 0)
        return -EBADMSG;
    return call_graph_add(
        graph,
        &(struct named_call){
            .caller = caller ? (uint32_t)json_object_get_uint64(caller) : NO_CALLER,
            .kind = (enum call_kind)kind,
            .samples = json_object_get_uint64(json_object_object_get(line, "samples")),
            .address = (uint32_t)json_object_get_uint64(json_object_object_get(line, "address")),
            .function = (char *)json_get_text(line, "function"),
            .path = (char *)json_get_text(line, "path"),
            .line = (char *)json_get_text(line, "line"),
        });
}
