/* simulated_ranks RANKS SECONDS [unlike]: stands in for a large job under carm profile. Each rank
 * has a socket of its own and reports 4 threads x 20 regions as the runtime would, for that long.
 * Like the runtime, it spools its last snapshot if that is not acknowledged in time.
 * In the end, region g on thread t of rank r has done 1000 r + 100 t + g + 1 FLOPs. With `unlike`,
 * the odd ranks have another CPU.
 *
 * Each worker process prints when its last rank ended, the period asked of it, and how many
 * ranks spooled. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <zmq.h>

#include "common/base/random.h"
#include "common/base/text.h"
#include "common/wire/environment.h"
#include "common/wire/pace.h"
#include "common/wire/socket.h"
#include "common/wire/spool.h"
#include "common/wire/user_key.h"

enum { THREADS = 4, REGIONS = 20, EVENTS = 14, RANKS_PER_HOST = 64, RANKS_PER_WORKER = 2500 };

struct rank {
    void *socket;
    uint64_t sequence, due_ns;
    uint32_t number;
    bool is_waiting, is_last, is_done, is_introduced;
};

static struct {
    uint32_t rank_count, longest_period_ms, spooled, done;
    bool has_unlike_nodes;
    uint64_t run_id, start_ns, end_ns; /* since the Unix epoch */
    const char *endpoint;
    void *context;
    struct key_pair keys;
} job;

static void describe(const struct rank *rank, struct process_info *process, struct machine *machine)
{
    *process = (struct process_info){ .id = rank->number + 1,
                                      .rank = (int32_t)rank->number,
                                      .world_size = job.rank_count,
                                      .start_ns = job.start_ns,
                                      .source = "dbi",
                                      .source_reason = "simulated",
                                      .events = { .count = EVENTS, .pass_count = 1 } };
    snprintf(process->host, sizeof(process->host), "node%u",
             job.has_unlike_nodes ? rank->number : rank->number / RANKS_PER_HOST);
    for (size_t i = 0; i < EVENTS; i++) {
        struct event *event = &process->events.events[i];

        *event = (struct event){ .role = i == 1   ? EVENT_BYTES_LOADED
                                         : i == 2 ? EVENT_BYTES_STORED
                                                  : EVENT_FLOPS,
                                 .weight = 1 };
        snprintf(event->name, sizeof(event->name), "simulated_event_%zu", i);
    }
    *machine = (struct machine){ .arch = "x86_64", .model_name = "Even" };
    if (job.has_unlike_nodes && rank->number % 2)
        text_copy(machine->model_name, sizeof(machine->model_name), "Odd");
}

static void hang_up(struct rank *rank)
{
    if (rank->socket)
        zmq_close(rank->socket);
    rank->socket = NULL;
}

static void send_snapshot(struct rank *rank, const struct message *message)
{
    const int no_linger = 0;

    if (!rank->socket) {
        rank->socket = zmq_socket(job.context, ZMQ_DEALER);
        zmq_setsockopt(rank->socket, ZMQ_LINGER, &no_linger, sizeof(no_linger));
        if (!key_secure_client(&job.keys, zmq_setsockopt, rank->socket) ||
            zmq_connect(rank->socket, job.endpoint) != 0)
            abort();
    }
    if (socket_send(rank->socket, NULL, message) != 0)
        abort();
    rank->is_waiting = true;
    rank->due_ns =
        rank->is_last ? clock_ns(CLOCK_REALTIME) + PACE_LAST_ACK_MS * NS_PER_MS : job.end_ns;
}

static void finish(struct rank *rank)
{
    hang_up(rank);
    rank->is_waiting = false;
    rank->is_done = true;
    job.done++;
}

static void spool_snapshot(struct rank *rank, const struct message *message)
{
    char *path = text_format("%s/" RUN_ID_FORMAT "-%u" SPOOL_SUFFIX, getenv(ENV_SPOOL_DIR),
                             job.run_id, rank->number);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

    if (spool_write_magic(fd) < 0 || spool_write(fd, message) < 0 || close(fd) != 0)
        abort();
    free(path);
    job.spooled++;
    finish(rank);
}

static void report(struct rank *rank, uint64_t now_ns)
{
    static char names[REGIONS][16];
    struct row rows[THREADS * REGIONS];
    struct machine machine;
    struct message message = { .type = MESSAGE_SNAPSHOT };

    bool has_given_up = rank->is_last;

    rank->is_last = now_ns >= job.end_ns;
    message.snapshot = (struct snapshot){ .run_id = job.run_id,
                                          .sequence = ++rank->sequence,
                                          .state = rank->is_last ? PROCESS_EXITED : PROCESS_RUNNING,
                                          .machines = &machine,
                                          .machine_count = !rank->is_introduced || has_given_up,
                                          .rows = rows,
                                          .row_count = THREADS * REGIONS };
    describe(rank, &message.snapshot.process, &machine);
    for (uint32_t i = 0; i < THREADS * REGIONS; i++) {
        uint32_t thread = i / REGIONS, region = i % REGIONS;
        uint64_t flops = rank->is_last ? 1000 * rank->number + 100 * thread + region + 1 : 1;

        snprintf(names[region], sizeof(names[region]), "region%u", region);
        rows[i] = (struct row){
            .thread = { thread, thread, (int32_t)thread },
            .name = names[region],
            .outermost = true,
            .calls = rank->sequence,
            .first_ns = job.start_ns + region,
            .last_ns = now_ns,
            .totals = { (now_ns - job.start_ns) / REGIONS,
                        .events = { flops, 16 * flops, 8 * flops } },
        };
    }
    (has_given_up ? spool_snapshot : send_snapshot)(rank, &message);
}

static void take_ack(struct rank *rank)
{
    struct message reply;

    if (socket_receive(rank->socket, NULL, &reply) != 0 || reply.type != MESSAGE_ACK ||
        !reply.ack.is_taken)
        abort();
    struct ack ack = reply.ack;
    message_release(&reply);
    if (ack.sequence != rank->sequence)
        return;
    job.longest_period_ms = MAX(job.longest_period_ms, ack.period_ms);
    rank->due_ns = MIN(clock_ns(CLOCK_REALTIME) + ack.period_ms * NS_PER_MS, job.end_ns);
    rank->is_waiting = false;
    rank->is_introduced = true;
    if (rank->is_last)
        finish(rank);
    else if (ack.period_ms >= PACE_HANG_UP_MS)
        hang_up(rank);
}

/* The worker has the ranks `first`, `first + stride` and so on. */
static void run_worker(uint32_t first, uint32_t stride)
{
    static struct rank ranks[RANKS_PER_WORKER], *waiting[RANKS_PER_WORKER];
    static zmq_pollitem_t items[RANKS_PER_WORKER];
    uint32_t count = 0;

    job.context = zmq_ctx_new();
    zmq_ctx_set(job.context, ZMQ_MAX_SOCKETS, 2 * RANKS_PER_WORKER);
    for (uint32_t number = first; number < job.rank_count; number += stride)
        ranks[count++] = (struct rank){ .number = number,
                                        .due_ns = job.start_ns +
                                                  NS_PER_MS * pace_first_delay_ms((int32_t)number,
                                                                                  job.rank_count) };
    while (job.done < count) {
        int waiting_count = 0;

        for (struct rank *rank = ranks; rank < ranks + count; rank++) {
            if (rank->is_waiting) {
                items[waiting_count] = (zmq_pollitem_t){ rank->socket, .events = ZMQ_POLLIN };
                waiting[waiting_count++] = rank;
            }
        }
        usleep(1000 + 20 * count);
        zmq_poll(items, waiting_count, 0);
        for (int i = 0; i < waiting_count; i++) {
            if (items[i].revents)
                take_ack(waiting[i]);
        }
        uint64_t now_ns = clock_ns(CLOCK_REALTIME);
        for (struct rank *rank = ranks; rank < ranks + count; rank++) {
            if (!rank->is_done && now_ns >= rank->due_ns)
                report(rank, now_ns);
        }
    }
    printf("%.3f %u %u\n", (double)clock_ns(CLOCK_REALTIME) / NS_PER_S, job.longest_period_ms,
           job.spooled);
}

int main(int argc, char **argv)
{
    struct rlimit limit;
    struct key key;
    int status, failures = 0;

    job.endpoint = getenv(ENV_NETWORK);
    if (argc < 3 || !job.endpoint || !user_key_load(&key, false) ||
        !user_key_make_pair(&key, &job.keys))
        return EXIT_FAILURE;
    job.rank_count = (uint32_t)strtoul(argv[1], NULL, 10);
    job.has_unlike_nodes = argc > 3;
    job.run_id = strtoull(getenv(ENV_RUN_ID) ?: "", NULL, 16);
    job.start_ns = clock_ns(CLOCK_REALTIME);
    job.end_ns = job.start_ns + strtoul(argv[2], NULL, 10) * NS_PER_S;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    uint32_t workers = howmany(job.rank_count, RANKS_PER_WORKER);
    for (uint32_t first = 0; first < workers; first++) {
        if (fork() == 0) {
            run_worker(first, workers);
            return EXIT_SUCCESS;
        }
    }
    while (wait(&status) > 0)
        failures += status != 0;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
