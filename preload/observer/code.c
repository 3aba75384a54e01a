#include "preload/observer/code.h"

#include <string.h>

bool code_has_room(const struct observed_code *code, uint32_t steps)
{
    return code->instruction_count + steps < INSTRUCTION_CAPACITY &&
           code->path_count + 2 * steps <= PATH_CAPACITY &&
           code->step_count + steps <= PATH_STEP_CAPACITY;
}

void code_forget(struct observed_code *code)
{
    code->instruction_count = code->path_count = code->step_count = 0;
    memset(code->buckets, 0, sizeof(code->buckets));
}

instruction_id code_instruction_at(struct observed_code *code, uintptr_t pc, bool *is_new)
{
    instruction_id *bucket =
        &code->buckets[((uint32_t)pc * 0x9e3779b1U >> 16) % INSTRUCTION_BUCKETS];

    *is_new = false;
    for (instruction_id link = *bucket; link; link = code->instructions[link - 1].next_in_bucket) {
        if (code->instructions[link - 1].pc == pc)
            return link - 1;
    }
    instruction_id id = (instruction_id)code->instruction_count++;
    code->instructions[id] = (struct described_instruction){ .pc = pc, .next_in_bucket = *bucket };
    *bucket = id + 1;
    *is_new = true;
    return id;
}

void code_extend_path(struct observed_code *code, struct code_path *path, instruction_id id)
{
    if (path->length == 0)
        *path = (struct code_path){ .first_step = code->step_count, .has_one_site = true };
    code->steps[code->step_count++] = id;
    path->length++;
    path->words += code->instructions[id].words;
    path->has_one_site &= code->instructions[id].site == code_step(code, path, 0)->site;
}

uint32_t code_add_path(struct observed_code *code, const struct code_path *path)
{
    code->paths[code->path_count] = *path;
    return code->path_count++;
}
