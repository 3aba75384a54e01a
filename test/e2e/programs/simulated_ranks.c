/* simulated_ranks [-n HOSTS] [-r RANKS_PER_HOST] [-t THREADS] [-s SECONDS] [-a] [-u] [-k] carm
 * profile...
 *
 * Stands in for a large job. It gives that carm profile a command that only waits, and meanwhile
 * runs a process for each host, which reports and spools as a sender does. Those are outside the
 * profiled command, so the runtime never sees them. The collector must be a service on TCP.
 *
 * Each thread has 20 regions. In the end, region g on thread t of rank r has done
 * 1000 r + 100 t + g + 1 FLOPs, and until then 1. Its last_ns is when the host read its totals.
 * With -a, a host runs on until the collector has answered one of its rounds. With -u, the odd
 * hosts have another CPU. With -k, the job ends by SIGKILL, but not before each host has reported
 * once.
 *
 * It prints when the job ended, the longest period asked of a host, and how many hosts left a
 * spool file. */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/environment.h"
#include "common/wire/pace.h"
#include "common/wire/spool.h"
#include "common/wire/user_key.h"

#define SPOOL_PERIOD_NS NS_PER_S
#define PATIENCE_NS (30 * NS_PER_S)

enum { REGIONS = 20, THREADS_MAX = 64, EVENTS = 16 };

/* What a host tells the main process, in shared memory. */
struct host_result {
    uint32_t longest_period_ms;
    bool has_spool_file;
    _Atomic bool has_reported; /* to the collector, or to a file */
};

/* All times are since the Unix epoch. */
static struct {
    uint32_t hosts, ranks_per_host, threads, seconds;
    bool awaits_answer, has_unlike_nodes, is_killed;
    uint64_t run_id, start_ns, end_ns;
    char endpoint[PATH_MAX], spool_dir[PATH_MAX];
    struct key_pair keys;
} job = { .hosts = 1, .ranks_per_host = 1, .threads = 1 };

static struct {
    uint32_t number;
    struct host_result *result;
    void *context, *socket;
    char *spool_path;
    uint64_t sequence;
    char *file; /* the newest snapshot of each rank, laid out as a spool file */
    size_t file_size, file_capacity;
    uint64_t file_ns, spooled_ns;      /* when those were read, and those on disk */
    uint64_t round_ns, round_sequence; /* when the last round was read, and its first number */
    uint32_t awaited_acks;
    uint64_t next_round_ns, next_spool_ns;
} host;

static uint64_t now_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

static void describe_process(struct process_info *process)
{
    process->world_size = job.hosts * job.ranks_per_host;
    process->start_ns = job.start_ns;
    process->events = (struct event_set){ .count = EVENTS, .pass_count = 1 };
    text_copy(process->name, sizeof(process->name), "simulated");
    text_copy(process->source, sizeof(process->source), "dbi");
    text_copy(process->source_reason, sizeof(process->source_reason), "simulated");
    snprintf(process->host, sizeof(process->host), "node%u", host.number);
    for (size_t i = 0; i < EVENTS; i++) {
        struct event *event = &process->events.events[i];

        *event = (struct event){ .role = EVENT_FLOPS, .weight = 1 };
        snprintf(event->name, sizeof(event->name), "simulated_event_%zu", i);
    }
    process->events.events[1].role = EVENT_BYTES_LOADED;
    process->events.events[2].role = EVENT_BYTES_STORED;
}

static void make_rows(struct row *rows, uint64_t rank, bool is_last)
{
    static char names[REGIONS][16];

    for (uint32_t i = 0; i < job.threads * REGIONS; i++) {
        uint32_t thread = i / REGIONS, region = i % REGIONS;
        uint64_t flops = is_last ? 1000 * rank + 100UL * thread + region + 1 : 1;

        if (!*names[region])
            snprintf(names[region], sizeof(names[region]), "region%u", region);
        rows[i] = (struct row){
            .thread = { .serial = thread,
                        .creation_order = thread,
                        .openmp_number = (int32_t)thread },
            .id = i + 1,
            .name = names[region],
            .outermost = true,
            .calls = (host.file_ns - job.start_ns) / NS_PER_MS + 1,
            .first_ns = job.start_ns + region,
            .last_ns = host.file_ns,
            .totals = { (host.file_ns - job.start_ns) / REGIONS,
                        .events = { flops, 16 * flops, 8 * flops } },
        };
    }
}

/* These take the widest form on the wire, so that any other number can be written over them. */
#define SOME_SEQUENCE UINT64_C(0xf1f2f3f4f5f6f7f8)
#define SOME_ID UINT64_C(0xe1e2e3e4e5e6e7e8)
#define SOME_RANK UINT32_C(0x71727374)

static struct encoded_message encode_snapshot(uint32_t rank, bool is_first, bool is_last)
{
    static struct row rows[THREADS_MAX * REGIONS];
    struct machine machine = { .arch = "x86_64", .model_name = "Even" };
    struct run_request request = { .run_id = job.run_id, .command = "simulated_ranks" };
    struct message message = {
        .type = MESSAGE_SNAPSHOT,
        .snapshot = { .run_id = job.run_id,
                      .sequence = SOME_SEQUENCE,
                      .process = { .id = SOME_ID, .rank = SOME_RANK },
                      .state = is_last ? PROCESS_EXITED : PROCESS_RUNNING,
                      .machines = &machine,
                      .machine_count = 1,
                      .requests = &request,
                      .request_count = is_first,
                      .rows = rows,
                      .row_count = (size_t)job.threads * REGIONS },
    };
    struct encoded_message encoded;

    if (job.has_unlike_nodes && host.number % 2)
        text_copy(machine.model_name, sizeof(machine.model_name), "Odd");
    describe_process(&message.snapshot.process);
    make_rows(rows, rank, is_last);
    if (message_encode(&message, &encoded))
        errx(EXIT_FAILURE, "out of memory");
    return encoded;
}

/* Both numbers are `size` bytes wide on the wire, where they are big-endian. */
static void replace_number(char *bytes, size_t length, size_t size, uint64_t old, uint64_t new)
{
    const uint64_t from = htobe64(old << (64 - 8 * size)), to = htobe64(new << (64 - 8 * size));
    char *found = memmem(bytes, length, &from, size);

    if (!found)
        errx(EXIT_FAILURE, "a snapshot is not encoded as expected");
    memcpy(found, &to, size);
}

/* Returns where the bytes now are, which holds until the next call. */
static char *append(const void *bytes, size_t size)
{
    if (host.file_size + size > host.file_capacity) {
        host.file_capacity = 2 * (host.file_size + size);
        host.file = realloc(host.file, host.file_capacity);
    }
    if (!host.file)
        errx(EXIT_FAILURE, "out of memory");
    host.file_size += size;
    return memcpy(host.file + host.file_size - size, bytes, size);
}

static void append_snapshot(const struct encoded_message *encoded, uint32_t rank)
{
    uint32_t head[2] = { htole32((uint32_t)encoded->size) };

    append(head, sizeof(head));
    char *bytes = append(encoded->bytes, encoded->size);
    replace_number(bytes, encoded->size, sizeof(uint64_t), SOME_SEQUENCE, ++host.sequence);
    replace_number(bytes, encoded->size, sizeof(uint64_t), SOME_ID, rank + 1);
    replace_number(bytes, encoded->size, sizeof(uint32_t), SOME_RANK, rank);
    head[1] = htole32(spool_checksum(bytes, encoded->size));
    memcpy(bytes - sizeof(head), head, sizeof(head));
}

/* One machine cannot encode for a thousand hosts every second, so ranks that still run are copies
 * of the host's second one. */
static void read_ranks(bool is_last)
{
    struct encoded_message encoded = { 0 };

    host.file_ns = now_ns();
    host.file_size = 0;
    append(SPOOL_MAGIC, SPOOL_MAGIC_SIZE);
    for (uint32_t i = 0; i < job.ranks_per_host; i++) {
        uint32_t rank = host.number * job.ranks_per_host + i;

        if (i < 2 || is_last) {
            free(encoded.bytes);
            encoded = encode_snapshot(rank, i == 0, is_last);
        }
        append_snapshot(&encoded, rank);
    }
    free(encoded.bytes);
}

static void spool(void)
{
    char *partial = text_format("%s.partial", host.spool_path);
    int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (fd < 0 || write(fd, host.file, host.file_size) != (ssize_t)host.file_size ||
        close(fd) != 0 || rename(partial, host.spool_path) != 0)
        err(EXIT_FAILURE, "cannot write %s", partial);
    free(partial);
    host.result->has_spool_file = true;
    host.result->has_reported = true;
    host.spooled_ns = host.file_ns;
    host.next_spool_ns = host.file_ns + SPOOL_PERIOD_NS;
}

static void dial(void)
{
    const int zero = 0;

    host.socket = zmq_socket(host.context, ZMQ_DEALER);
    zmq_setsockopt(host.socket, ZMQ_LINGER, &zero, sizeof(zero));
    zmq_setsockopt(host.socket, ZMQ_SNDHWM, &zero, sizeof(zero));
    if (key_secure_client(&job.keys, zmq_setsockopt, host.socket) ||
        zmq_connect(host.socket, job.endpoint) != 0)
        err(EXIT_FAILURE, "cannot connect to %s", job.endpoint);
}

static void begin_round(bool is_last)
{
    uint32_t head[2];

    if (!host.socket)
        dial();
    host.round_sequence = host.sequence + 1;
    read_ranks(is_last);
    host.round_ns = host.file_ns;
    host.awaited_acks = job.ranks_per_host;
    host.next_round_ns = UINT64_MAX;
    for (size_t at = SPOOL_MAGIC_SIZE; at < host.file_size; at += sizeof(head) + le32toh(head[0])) {
        memcpy(head, host.file + at, sizeof(head));
        if (zmq_send(host.socket, host.file + at + sizeof(head), le32toh(head[0]), 0) < 0)
            err(EXIT_FAILURE, "cannot send");
    }
}

static void end_round(uint32_t period_ms)
{
    host.result->longest_period_ms = MAX(host.result->longest_period_ms, period_ms);
    host.result->has_reported = true;
    host.next_round_ns = now_ns() + period_ms * NS_PER_MS;
    host.next_spool_ns = MAX(host.next_spool_ns, host.round_ns + SPOOL_PERIOD_NS);
    if (host.result->has_spool_file && host.spooled_ns <= host.round_ns) {
        unlink(host.spool_path);
        host.result->has_spool_file = false;
    }
    if (period_ms >= PACE_HANG_UP_MS) {
        zmq_close(host.socket);
        host.socket = NULL;
    }
}

/* Returns at that time, or when acknowledgements have come. */
static void take_acks(uint64_t until_ns)
{
    zmq_pollitem_t item = { host.socket, .events = ZMQ_POLLIN };
    uint64_t wait_ns = until_ns - MIN(until_ns, now_ns());
    char reply[64];
    struct ack ack;

    zmq_poll(&item, host.awaited_acks ? 1 : 0, (long)howmany(wait_ns, NS_PER_MS));
    while (host.awaited_acks) {
        int size = zmq_recv(host.socket, reply, sizeof(reply), ZMQ_DONTWAIT);

        if (size < 0)
            return;
        if ((size_t)size > sizeof(reply) || message_decode_ack(reply, (size_t)size, &ack) ||
            !ack.is_taken)
            errx(EXIT_FAILURE, "the collector refused a snapshot");
        if (ack.sequence >= host.round_sequence && --host.awaited_acks == 0)
            end_round(ack.period_ms);
    }
}

static uint64_t end_of_host_ns(void)
{
    if (job.is_killed)
        return UINT64_MAX;
    return job.end_ns + (job.awaits_answer && !host.result->longest_period_ms ? PATIENCE_NS : 0);
}

static void run_host(void)
{
    uint32_t delay_ms = pace_first_delay_ms((int32_t)(host.number * job.ranks_per_host),
                                            job.hosts * job.ranks_per_host);

    host.context = zmq_ctx_new();
    host.spool_path =
        text_format("%s/" RUN_ID_FORMAT "-%x" SPOOL_SUFFIX, job.spool_dir, job.run_id, host.number);
    host.next_round_ns = job.start_ns + delay_ms * NS_PER_MS;
    /* Real hosts have processors of their own; these take turns. */
    host.next_spool_ns = job.start_ns + SPOOL_PERIOD_NS * (host.number + 1) / job.hosts;
    while (now_ns() < end_of_host_ns()) {
        if (now_ns() >= host.next_round_ns)
            begin_round(false);
        if (now_ns() >= host.next_spool_ns) {
            read_ranks(false);
            spool();
        }
        take_acks(MIN(end_of_host_ns(), MIN(host.next_round_ns, host.next_spool_ns)));
    }
    begin_round(true);
    uint64_t end_ns = now_ns() + PACE_LAST_ACK_MS * NS_PER_MS;
    while (host.awaited_acks && now_ns() < end_ns)
        take_acks(end_ns);
    if (host.awaited_acks)
        spool();
}

/* Returns their process group. */
static pid_t start_hosts(struct host_result *results)
{
    pid_t group = 0;

    for (host.number = 0; host.number < job.hosts; host.number++) {
        pid_t pid = fork();

        if (pid == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            setpgid(0, group);
            host.result = &results[host.number];
            run_host();
            _exit(EXIT_SUCCESS);
        }
        if (pid < 0)
            err(EXIT_FAILURE, "cannot start host %u", host.number);
        if (!group)
            group = pid;
        setpgid(pid, group);
    }
    return group;
}

static void wait_until_kill(const struct host_result *results)
{
    while (now_ns() < job.end_ns)
        usleep(1000);
    for (uint32_t i = 0; i < job.hosts; i++) {
        while (!results[i].has_reported && now_ns() < job.end_ns + PATIENCE_NS)
            usleep(1000);
    }
}

/* Sets when the job ended, and returns whether all hosts ended as they should. */
static bool run_hosts(struct host_result *results, uint64_t *ended_ns)
{
    bool went_well = true;
    int status;

    job.start_ns = now_ns();
    job.end_ns = job.start_ns + job.seconds * NS_PER_S;
    pid_t group = start_hosts(results);
    if (job.is_killed) {
        wait_until_kill(results);
        *ended_ns = now_ns();
        kill(-group, SIGKILL);
    }
    while (waitpid(-group, &status, 0) > 0)
        went_well &= job.is_killed ? WIFSIGNALED(status) : status == 0;
    if (!job.is_killed)
        *ended_ns = now_ns();
    return went_well;
}

static void read_line(FILE *file, char line[PATH_MAX])
{
    if (!fgets(line, PATH_MAX, file))
        errx(EXIT_FAILURE, "carm profile did not run its command");
    line[strcspn(line, "\n")] = '\0';
}

#define WAITING_SCRIPT                                                                             \
    "printf '%s\\n' \"$" ENV_RUN_ID "\" \"$" ENV_NETWORK "\" \"$" ENV_SPOOL_DIR "\"; read -r line"

/* Learns of the run from the command's environment. Returns the descriptor of its input. */
static int start_profile(char **words, int count)
{
    char *script = job.is_killed ? WAITING_SCRIPT "; kill -KILL $$" : WAITING_SCRIPT;
    char *command[] = { "--", "sh", "-c", script, NULL };
    char **all = malloc(count * sizeof(char *) + sizeof(command));
    char run_id[PATH_MAX];
    int input[2], output[2];

    if (!all || pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "cannot start %s", *words);
    memcpy(mempcpy(all, words, count * sizeof(char *)), command, sizeof(command));
    if (fork() == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execvp(*all, all);
        err(EXIT_FAILURE, "cannot run %s", *all);
    }
    free(all);
    close(output[1]);
    FILE *variables = fdopen(output[0], "r");
    read_line(variables, run_id);
    read_line(variables, job.endpoint);
    read_line(variables, job.spool_dir);
    fclose(variables);
    job.run_id = strtoull(run_id, NULL, 16);
    return input[1];
}

static bool parse_options(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "+n:r:t:s:auk")) != -1;) {
        uint32_t number = optarg ? (uint32_t)strtoul(optarg, NULL, 10) : 0;

        if (option == 'n')
            job.hosts = number;
        else if (option == 'r')
            job.ranks_per_host = number;
        else if (option == 't')
            job.threads = number;
        else if (option == 's')
            job.seconds = number;
        else if (option == 'a')
            job.awaits_answer = true;
        else if (option == 'u')
            job.has_unlike_nodes = true;
        else if (option == 'k')
            job.is_killed = true;
        else
            return false;
    }
    return optind < argc && job.hosts && job.ranks_per_host && job.threads <= THREADS_MAX;
}

int main(int argc, char **argv)
{
    uint32_t period_ms = 0, spooled = 0;
    uint64_t ended_ns = 0;
    struct key key;
    int status;

    if (!parse_options(argc, argv) || user_key_load(&key, false) ||
        user_key_make_pair(&key, &job.keys))
        return EXIT_FAILURE;
    struct host_result *results = mmap(NULL, job.hosts * sizeof(*results), PROT_READ | PROT_WRITE,
                                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (results == MAP_FAILED)
        err(EXIT_FAILURE, "cannot share memory with the hosts");
    int command_input = start_profile(argv + optind, argc - optind);
    bool went_well = run_hosts(results, &ended_ns);
    for (uint32_t i = 0; i < job.hosts; i++) {
        period_ms = MAX(period_ms, results[i].longest_period_ms);
        spooled += results[i].has_spool_file;
    }
    printf("%.3f %u %u\n", (double)ended_ns / NS_PER_S, period_ms, spooled);
    fflush(stdout);
    if (write(command_input, "\n", 1) != 1 || wait(&status) < 0 || !went_well)
        return EXIT_FAILURE;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
