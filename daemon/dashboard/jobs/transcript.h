/* What a job has written: its newest output, and its CARM_PROGRESS lines taken apart. */
#pragma once

#include "common/files/json.h"

enum { TRANSCRIPT_KEPT_MAX = 256 << 10 };

/* A zeroed one is empty. */
struct transcript {
    char text[TRANSCRIPT_KEPT_MAX + 1];
    size_t size;
    size_t line_start; /* of the last line in `text`, which is not finished */
    uint64_t dropped;  /* bytes that came before `text` */
    char stage[32];
    double completed, total; /* measurements */
};

void transcript_add(struct transcript *transcript, const char *bytes, size_t size);

/* Puts `output` from byte `offset` on, the `next_offset` to ask for, and the progress. Unless
 * `has_ended`, it holds back half a character, and what may become a progress line. */
void transcript_put(const struct transcript *transcript, uint64_t offset, bool has_ended,
                    json_object *object);
