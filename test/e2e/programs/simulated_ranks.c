/* simulated_ranks RANKS SECONDS [unlike]: stands in for a large job under carm profile. Each rank
 * has a socket of its own and reports 4 threads x 20 regions as the runtime would, for that long.
 * In the end, region g on thread t of rank r has done 1000 r + 100 t + g + 1 FLOPs. With `unlike`,
 * the odd ranks have another CPU.
 *
 * Each worker process prints when it got its last acknowledgement, and the period asked of it. */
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
#include "common/wire/user_key.h"

enum { THREADS = 4, REGIONS = 20, EVENTS = 14, RANKS_PER_HOST = 64, RANKS_PER_WORKER = 2500 };

struct rank {
    uint32_t number;
    void *socket;
    uint64_t sequence, due_ns;
    bool is_waiting, is_last, is_done;
};

static struct {
    uint32_t rank_count, longest_period_ms;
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
                                      .start_ns = job.start_ns + rank->number * 7919 % 10007,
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

static void report(struct rank *rank, uint64_t now_ns)
{
    static char names[REGIONS][16];
    struct row rows[THREADS * REGIONS];
    struct machine machine;
    struct message message = { .type = MESSAGE_SNAPSHOT };

    rank->is_last = now_ns >= job.end_ns;
    message.snapshot = (struct snapshot){ .run_id = job.run_id,
                                          .sequence = ++rank->sequence,
                                          .state = rank->is_last ? PROCESS_EXITED : PROCESS_RUNNING,
                                          .machines = &machine,
                                          .machine_count = rank->sequence == 1,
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
    if (!rank->socket) {
        rank->socket = zmq_socket(job.context, ZMQ_DEALER);
        if (!key_secure_client(&job.keys, zmq_setsockopt, rank->socket) ||
            zmq_connect(rank->socket, job.endpoint) != 0)
            abort();
    }
    if (socket_send(rank->socket, NULL, &message) != 0)
        abort();
    rank->is_waiting = true;
}

static void take_ack(struct rank *rank)
{
    struct message reply;

    if (socket_receive(rank->socket, NULL, &reply) != 0 || reply.type != MESSAGE_ACK ||
        !reply.ack.is_taken)
        abort();
    job.longest_period_ms = MAX(job.longest_period_ms, reply.ack.period_ms);
    rank->due_ns = MIN(clock_ns(CLOCK_REALTIME) + reply.ack.period_ms * NS_PER_MS, job.end_ns);
    rank->is_waiting = false;
    rank->is_done = rank->is_last;
    if (rank->is_done || reply.ack.period_ms >= PACE_HANG_UP_MS) {
        zmq_close(rank->socket);
        rank->socket = NULL;
    }
    message_release(&reply);
}

static void run_worker(uint32_t first, uint32_t count)
{
    static struct rank ranks[RANKS_PER_WORKER], *waiting[RANKS_PER_WORKER];
    static zmq_pollitem_t items[RANKS_PER_WORKER];

    job.context = zmq_ctx_new();
    zmq_ctx_set(job.context, ZMQ_MAX_SOCKETS, 2 * RANKS_PER_WORKER);
    for (uint32_t done = 0; done < count;) {
        int waiting_count = 0;

        for (uint32_t i = 0; i < count; i++) {
            uint64_t now_ns = clock_ns(CLOCK_REALTIME);

            ranks[i].number = first + i;
            if (!ranks[i].is_done && !ranks[i].is_waiting && now_ns >= ranks[i].due_ns)
                report(&ranks[i], now_ns);
            if (ranks[i].is_waiting) {
                items[waiting_count] = (zmq_pollitem_t){ ranks[i].socket, .events = ZMQ_POLLIN };
                waiting[waiting_count++] = &ranks[i];
            }
        }
        usleep(1000 + 20 * (unsigned)count);
        zmq_poll(items, waiting_count, 0);
        for (int i = 0; i < waiting_count; i++) {
            if (items[i].revents) {
                take_ack(waiting[i]);
                done += waiting[i]->is_done;
            }
        }
    }
    printf("%.3f %u\n", (double)clock_ns(CLOCK_REALTIME) / NS_PER_S, job.longest_period_ms);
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
    for (uint32_t first = 0; first < job.rank_count; first += RANKS_PER_WORKER) {
        if (fork() == 0) {
            run_worker(first, MIN(job.rank_count - first, RANKS_PER_WORKER));
            return EXIT_SUCCESS;
        }
    }
    while (wait(&status) > 0)
        failures += status != 0;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
