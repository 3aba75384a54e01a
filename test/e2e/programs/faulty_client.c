/* faulty_client ENDPOINT FAULT [NUMBER]: sends a test's collector something that it must survive,
 * and prints its answers. Over TCP it takes the key from the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "common/wire/endpoint.h"
#include "common/wire/socket.h"
#include "common/wire/user_key.h"

static void *context;
static const char *endpoint, *fault;

static bool is(const char *name)
{
    return strcmp(fault, name) == 0;
}

static void *dial(void)
{
    void *socket = zmq_socket(context, ZMQ_DEALER);
    struct key_pair pair;
    struct key key;

    if (endpoint_is_tcp(endpoint) && !is("unencrypted")) {
        if (user_key_load(&key, false) || user_key_make_pair(&key, &pair) ||
            key_secure_client(&pair, zmq_setsockopt, socket))
            abort();
    }
    if (is("public_key_only")) {
        zmq_curve_keypair(pair.public_key, pair.secret_key);
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, pair.public_key, KEY_Z85_SIZE);
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, pair.secret_key, KEY_Z85_SIZE);
    }
    if (is("long_round"))
        zmq_setsockopt(socket, ZMQ_RCVHWM, &(int){ 1 }, sizeof(int));
    if (zmq_connect(socket, endpoint) != 0)
        abort();
    return socket;
}

static void print_answer(void *socket, long timeout_ms)
{
    struct message reply;

    zmq_poll(&(zmq_pollitem_t){ socket, .events = ZMQ_POLLIN }, 1, timeout_ms);
    if (socket_receive(socket, NULL, &reply) != 0) {
        puts("no answer");
        return;
    }
    puts(reply.type == MESSAGE_REFUSAL ? reply.text : "accepted");
    message_release(&reply);
}

/* A report that claims a million points of one byte each. */
static void send_false_list(void *socket)
{
    static const char start[] =
        "\x93\x02\x07\x9c\xc4\x00\xc4\x00\xc4\x00\xc4\x00\x00\x90\xdd\x00\x10\x00\x00";
    size_t size = sizeof(start) - 1 + (1 << 20) + 5;
    char *bytes = calloc(size, 1);

    zmq_send(socket, memcpy(bytes, start, sizeof(start) - 1), size, 0);
    free(bytes);
}

static void hoard_connections(long count)
{
    for (long i = 0; i < count; i++)
        dial();
    sleep(1);
    puts("connected");
    fflush(stdout);
    pause();
}

/* Sends a round of snapshots, and reads no answer before the last is out. */
static void send_round(void *socket, long count)
{
    zmq_pollitem_t item = { socket, .events = ZMQ_POLLIN };
    long answers = 0;
    struct encoded_message encoded;
    char reply[64];

    if (message_encode(&(struct message){ .type = MESSAGE_SNAPSHOT }, &encoded))
        abort();
    for (long i = 0; i < count; i++)
        zmq_send(socket, encoded.bytes, encoded.size, 0);
    free(encoded.bytes);
    while (answers < count && zmq_poll(&item, 1, 20000) > 0)
        answers += zmq_recv(socket, reply, sizeof(reply), 0) > 0;
    printf("%ld answers\n", answers);
}

int main(int argc, char **argv)
{
    static char oversized[MESSAGE_TO_COLLECTOR_MAX + 1];

    if (argc < 3)
        return EXIT_FAILURE;
    endpoint = argv[1];
    fault = argv[2];
    context = zmq_ctx_new();
    void *socket = dial();
    if (is("long_round")) {
        send_round(socket, strtol(argv[3], NULL, 10));
        return EXIT_SUCCESS;
    }
    if (is("hoard"))
        hoard_connections(strtol(argv[3], NULL, 10));
    else if (is("garbage"))
        zmq_send(socket, "garbage", strlen("garbage"), 0);
    else if (is("old_version"))
        zmq_send(socket, "\x93\x01\x04\x05", 4, 0);
    else if (is("oversized"))
        zmq_send(socket, oversized, sizeof(oversized), 0);
    else if (is("false_list"))
        send_false_list(socket);
    else if (is("two_frames"))
        zmq_send(socket, "a", 1, ZMQ_SNDMORE), zmq_send(socket, "b", 1, 0);
    else
        socket_send(
            socket, NULL,
            &(struct message){ .type = MESSAGE_OPEN_RUN,
                               .request = { .run_id = 1,
                                            .command = (char *)fault,
                                            .machine_name = is("bad_folder") ? "../up" : "" } });
    print_answer(socket,
                 is("oversized") || is("unencrypted") || strstr(fault, "_key") ? 700 : 20000);
    return EXIT_SUCCESS;
}
