#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/wire/spool.h"
#include "test/unit/unit.h"

static struct encoded_message encode_example(void)
{
    static struct row rows[] = {
        { .thread = { 1, 2, .openmp_number = UNKNOWN_NUMBER },
          .name = "a\xff",
          .open = true,
          .calls = UINT64_MAX },
        { .name = "", .totals = { .time_ns = 5, .events[EVENT_MAX - 1] = 7 } },
    };
    static struct notice notice = { NOTICE_NULL_NAME, "region", "detail" };
    const struct message message = {
        .type = MESSAGE_SNAPSHOT,
        .snapshot = { .run_id = 9,
                      .process = { .rank = 70000,
                                   .host = "node",
                                   .events = { .events = { { "flops", EVENT_BYTES_STORED,
                                                             .width_bits = 256 } },
                                               .count = 1 } },
                      .state = PROCESS_EXITED,
                      .rows = rows,
                      .row_count = 2,
                      .notices = &notice,
                      .notice_count = 1 },
    };
    struct encoded_message encoded;

    assert_int_equal(message_encode(&message, &encoded), 0);
    return encoded;
}

static int try_decoding(const void *bytes, size_t size)
{
    struct message message;
    int result = message_decode(bytes, size, &message);

    if (result == 0)
        message_release(&message);
    return result;
}

#define DECODE(literal) try_decoding(literal, sizeof(literal) - 1)

TEST(an_ack_is_these_msgpack_bytes)
{
    struct encoded_message encoded;
    const struct message message = { .type = MESSAGE_ACK,
                                     .ack = { 0x1234, UINT64_MAX, 250, true } };
    static const char bytes[] =
        "\x93\x03\x01\x94\xcd\x12\x34\xcf\xff\xff\xff\xff\xff\xff\xff\xff\xcc\xfa\x01";
    struct ack ack;

    assert_int_equal(message_encode(&message, &encoded), 0);
    assert_int_equal(encoded.size, sizeof(bytes) - 1);
    assert_memory_equal(encoded.bytes, bytes, encoded.size);
    assert_int_equal(message_decode_ack(bytes, encoded.size, &ack), 0);
    assert_true(ack.sequence == 0x1234 && ack.incarnation == UINT64_MAX && ack.period_ms == 250 &&
                ack.is_taken);
    for (size_t size = 0; size <= sizeof(bytes); size++)
        assert_int_equal(message_decode_ack(bytes, size, &ack),
                         size == encoded.size ? 0 : -EBADMSG);
    free(encoded.bytes);
}

TEST(a_snapshot_arrives_as_it_was_sent)
{
    struct encoded_message encoded = encode_example();
    struct message message;

    assert_int_equal(message_decode(encoded.bytes, encoded.size, &message), 0);
    free(encoded.bytes);
    const struct snapshot *snapshot = &message.snapshot;
    assert_int_equal(snapshot->process.rank, 70000);
    assert_string_equal(snapshot->process.host, "node");
    assert_int_equal(snapshot->process.events.count, 1);
    assert_int_equal(snapshot->process.events.events[0].width_bits, 256);
    assert_int_equal(snapshot->state, PROCESS_EXITED);
    assert_int_equal(snapshot->row_count, 2);
    assert_string_equal(snapshot->rows[0].name, "a\xff");
    assert_true(snapshot->rows[0].thread.openmp_number == UNKNOWN_NUMBER);
    assert_true(snapshot->rows[0].open && snapshot->rows[0].calls == UINT64_MAX);
    assert_int_equal(snapshot->rows[1].totals.events[EVENT_MAX - 1], 7);
    assert_string_equal(snapshot->notices[0].detail, "detail");
    message_release(&message);
}

TEST(counts_that_are_zero_at_the_end_are_not_sent)
{
    struct row row = { .totals.events = { 1 } };
    const struct message message = { .type = MESSAGE_SNAPSHOT,
                                     .snapshot = { .rows = &row, .row_count = 1 } };
    struct encoded_message one, ten;

    assert_int_equal(message_encode(&message, &one), 0);
    row.totals.events[9] = 1;
    assert_int_equal(message_encode(&message, &ten), 0);
    /* A small number takes one byte. */
    assert_int_equal(ten.size - one.size, 9);
    free(one.bytes);
    free(ten.bytes);
}

TEST(every_truncation_is_refused)
{
    struct encoded_message encoded = encode_example();

    for (size_t size = 0; size < encoded.size; size++)
        assert_int_equal(try_decoding(encoded.bytes, size), -EBADMSG);
    free(encoded.bytes);
}

TEST(a_changed_byte_never_gives_a_value_out_of_range)
{
    struct encoded_message encoded = encode_example();

    for (size_t at = 0; at < encoded.size; at++) {
        for (int turn = 0; turn < 256; turn++) {
            struct message message;

            encoded.bytes[at]++;
            if (message_decode(encoded.bytes, encoded.size, &message) != 0)
                continue;
            assert_int_equal(message.type, MESSAGE_SNAPSHOT);
            assert_true(message.snapshot.process.pass < PASS_MAX);
            assert_true(message.snapshot.state < PROCESS_STATE_COUNT);
            assert_true(message.snapshot.process.events.events[0].role < EVENT_ROLE_COUNT);
            assert_true(message.snapshot.notices[0].kind < NOTICE_KIND_COUNT);
            message_release(&message);
        }
    }
    free(encoded.bytes);
}

TEST(false_sizes_trailing_bytes_and_other_versions_are_refused)
{
    assert_int_equal(DECODE("\x93\x02\x04\x05"), 0);
    assert_int_equal(DECODE("\x93\x02\x04\x05\x00"), -EBADMSG);
    assert_int_equal(DECODE("\x93\x01\x04\x05"), -EPROTONOSUPPORT);
    assert_int_equal(DECODE("\x93\x02\x7f\x05"), -EBADMSG);
    assert_int_equal(DECODE("\xdd\x15\x55\x55\x55"), -EBADMSG);
    assert_int_equal(DECODE("\x93\x02\x09\xc6\xff\xff\xff\xff"), -EBADMSG);
}

static int count_message(const struct message *message, void *count)
{
    assert_int_equal(message->run_id, ++*(uint64_t *)count);
    return 0;
}

TEST(a_spool_file_gives_its_whole_messages_wherever_it_is_cut_or_changed)
{
    /* A heartbeat with a small id has 4 bytes, behind 8 of size and checksum. */
    enum { FRAME = 12, SIZE = SPOOL_MAGIC_SIZE + 2 * FRAME };
    int fd = memfd_create("spool", 0);
    uint64_t count;
    off_t whole_size;

    spool_write_magic(fd);
    for (uint64_t id = 1; id <= 2; id++)
        assert_int_equal(
            spool_write(fd, &(struct message){ .type = MESSAGE_HEARTBEAT, .run_id = id }), FRAME);
    for (off_t size = SIZE; size >= SPOOL_MAGIC_SIZE; size--) {
        off_t frames = (size - SPOOL_MAGIC_SIZE) / FRAME;

        count = 0;
        assert_int_equal(ftruncate(fd, size), 0);
        assert_int_equal(spool_read(fd, count_message, &count, &whole_size),
                         (size - SPOOL_MAGIC_SIZE) % FRAME ? -ENODATA : 0);
        assert_int_equal(count, frames);
        assert_int_equal(whole_size, SPOOL_MAGIC_SIZE + frames * FRAME);
    }
    lseek(fd, 0, SEEK_END);
    spool_write(fd, &(struct message){ .type = MESSAGE_HEARTBEAT, .run_id = 1 });
    assert_int_equal(pwrite(fd, "\x02", 1, SPOOL_MAGIC_SIZE + FRAME - 1), 1);
    assert_int_equal(spool_read(fd, count_message, &count, &whole_size), -EBADMSG);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ack_is_these_msgpack_bytes),
        cmocka_unit_test(a_snapshot_arrives_as_it_was_sent),
        cmocka_unit_test(counts_that_are_zero_at_the_end_are_not_sent),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_spool_file_gives_its_whole_messages_wherever_it_is_cut_or_changed),
        cmocka_unit_test(a_changed_byte_never_gives_a_value_out_of_range),
        cmocka_unit_test(false_sizes_trailing_bytes_and_other_versions_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
