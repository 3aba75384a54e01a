/* Writes the wire fuzzer's first inputs into the current folder, in this build's protocol. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/wire/spool.h"
#include "test/fuzz/wire.h"

static void append(const char *name, const struct message *message)
{
    struct encoded_message encoded;
    FILE *file = fopen(name, "a");

    if (!file || message_encode(message, &encoded))
        abort();
    fwrite(encoded.bytes, 1, encoded.size, file);
    fputs(SEPARATOR, file);
    fclose(file);
    free(encoded.bytes);
}

int main(void)
{
    struct machine machine = { .model_name = "CPU",
                               .levels = { { "L1", 32768, 2, 1 } },
                               .level_count = 1 };
    struct notice notice = { NOTICE_END_OUT_OF_ORDER, "a", "b" };
    struct row rows[] = {
        { .name = "a",
          .outermost = true,
          .calls = 2,
          .last_ns = 90,
          .totals = { 50, .events = { 8, 4 } } },
        { .thread = { .serial = 1, .creation_order = 1, .openmp_number = 1 },
          .name = "b",
          .open = true,
          .calls = 1,
          .totals = { 20, .events = { 3 } } },
    };
    struct message message = {
        .type = MESSAGE_SNAPSHOT,
        .snapshot = { .process = { .world_size = 3,
                                   .host = "node",
                                   .events = { .events = { { "f", EVENT_FLOPS, 2,
                                                             .width_bits = 128 },
                                                           { "m", EVENT_ACCESSES, .weight = 1 } },
                                               .count = 2 } },
                      .machines = &machine,
                      .machine_count = 1,
                      .rows = rows,
                      .row_count = 2,
                      .notices = &notice,
                      .notice_count = 1 },
    };
    int spool = open("spool", O_WRONLY | O_CREAT | O_TRUNC, 0644);

    if (spool_write_magic(spool) < 0 || spool_write(spool, &message) < 0 || close(spool) != 0)
        return EXIT_FAILURE;
    append("regions", &message);
    message.snapshot.process.id = message.snapshot.process.rank = 1;
    append("regions", &message);
    append("regions", &(struct message){ .type = MESSAGE_CLOSE_RUN, .closing.ending.passes = 1 });
    rows[0].kind = ROW_WHOLE;
    rows[1].kind = ROW_CODE;
    append("whole", &message);
    for (enum message_type type = 0; type < MESSAGE_TYPE_COUNT; type++) {
        struct message empty = { .snapshot = { 0 } };
        char name[16];

        empty.type = type;
        snprintf(name, sizeof(name), "type%u", type);
        append(name, &empty);
    }
    return EXIT_SUCCESS;
}
