#include "daemon/dashboard/jobs/transcript.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/files/jsonl.h"

#define PROGRESS_PREFIX "CARM_PROGRESS "

static void drop_older_half(struct transcript *transcript)
{
    const size_t half = TRANSCRIPT_KEPT_MAX / 2;

    transcript->size -= half;
    memmove(transcript->text, transcript->text + half, transcript->size);
    transcript->line_start -= MIN(transcript->line_start, half);
    transcript->dropped += half;
}

static void end_line(struct transcript *transcript)
{
    const char *line = transcript->text + transcript->line_start;

    if (text_starts_with(line, PROGRESS_PREFIX)) {
        json_object *event = json_tokener_parse(line + strlen(PROGRESS_PREFIX));

        if (json_get_text(event, "stage"))
            text_copy(transcript->stage, sizeof(transcript->stage), json_get_text(event, "stage"));
        if (json_get_number(event, "total") > 0) {
            transcript->completed = json_get_number(event, "completed");
            transcript->total = json_get_number(event, "total");
        }
        json_object_put(event);
        transcript->size = transcript->line_start;
        transcript->text[transcript->size] = '\0';
    }
    transcript->line_start = transcript->size;
}

void transcript_add(struct transcript *transcript, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (transcript->size == TRANSCRIPT_KEPT_MAX)
            drop_older_half(transcript);
        transcript->text[transcript->size++] = bytes[i] ?: '?';
        transcript->text[transcript->size] = '\0';
        if (bytes[i] == '\n')
            end_line(transcript);
    }
}

static size_t settled_size(const struct transcript *transcript)
{
    size_t size = transcript->size, pending = size - transcript->line_start;

    if (strncmp(transcript->text + transcript->line_start, PROGRESS_PREFIX,
                MIN(pending, strlen(PROGRESS_PREFIX))) == 0)
        return transcript->line_start;
    while (size > transcript->line_start && (transcript->text[size - 1] & 0x80))
        size--;
    return size;
}

void transcript_put(const struct transcript *transcript, uint64_t offset, bool has_ended,
                    json_object *object)
{
    size_t end = has_ended ? transcript->size : settled_size(transcript);
    size_t start = MIN(offset - MIN(offset, transcript->dropped), end);
    char *output = strndup(transcript->text + start, end - start);

    json_put_text(object, "output", output ?: "");
    json_put_flag(object, "output_was_cut", offset < transcript->dropped);
    json_put_count(object, "next_offset", transcript->dropped + end);
    json_put_text(object, "stage", transcript->stage);
    json_put_real(object, "completed", transcript->completed);
    json_put_real(object, "total", transcript->total);
    free(output);
}
