/* The wire decoder, and what a collector makes of the snapshots that pass it. An input is a series
 * of messages with a separator between them; it is also read as a spool file. */
#include <assert.h>
#include <string.h>

#include "daemon/collector/finish.h"
#include "test/fuzz/input_file.h"
#include "test/fuzz/wire.h"

static void check_round_trip(const struct message *message)
{
    struct encoded_message first, second;
    struct message copy;

    if (message_encode(message, &first) || message_decode(first.bytes, first.size, &copy) ||
        message_encode(&copy, &second))
        abort();
    assert(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    message_release(&copy);
    free(first.bytes);
    free(second.bytes);
}

static int take(const struct message *message, void *live)
{
    check_round_trip(message);
    if (message->type == MESSAGE_SNAPSHOT)
        live_run_take_snapshot(live, &message->snapshot);
    if (message->type == MESSAGE_CLOSE_RUN)
        ((struct live_run *)live)->closing.ending = message->closing.ending;
    return 0;
}

static void decode(const uint8_t *bytes, size_t size, struct live_run *live)
{
    struct message message;
    struct ack ack;
    bool is_ack = message_decode_ack(bytes, size, &ack) == 0;

    if (message_decode(bytes, size, &message) != 0) {
        assert(!is_ack);
        return;
    }
    assert(!is_ack || (message.type == MESSAGE_ACK && message.ack.sequence == ack.sequence));
    take(&message, live);
    message_release(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct live_run *live =
        live_run_new(&(struct run_request){ .app_name = "app",
                                            .command = "",
                                            .machine_name = "",
                                            .aggregation = size % AGGREGATION_COUNT });
    const uint8_t *end = data + size;
    struct run_report report;

    live->closing = (struct run_closing){ .ending.passes = 1, .fate = RUN_REPORT_ONLY };
    spool_read_path(input_file(data, size), take, live);
    for (const uint8_t *stop;
         (stop = memmem(data, (size_t)(end - data), SEPARATOR, strlen(SEPARATOR)));
         data = stop + strlen(SEPARATOR))
        decode(data, (size_t)(stop - data), live);
    decode(data, (size_t)(end - data), live);
    assert(live->running <= live->run.process_count);
    live_run_prepare_finish(live, &report);
    struct lookup_process lookups = { 0 };
    live_run_finish(live, &live->closing, "/nonexistent", &lookups, &report);
    lookup_process_stop(&lookups);
    run_report_free(&report);
    live_run_release(live);
    return 0;
}
