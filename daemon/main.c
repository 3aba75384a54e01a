/* carmd: the collector. */
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/version.h"
#include "common/console/log.h"
#include "common/console/options.h"
#include "common/results/folder.h"
#include "common/wire/endpoint.h"
#include "daemon/collector.h"
#include "daemon/listener.h"

/* Messages served between two looks at the reasons to stop. */
enum { BURST = 1024 };

struct daemon_config {
    const char *results_dir;
    const char *listen;
    bool private;
    bool version;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct daemon_config, name)

static const struct cli_option options[] = {
    { .name = "results-dir",
      .arg = "DIR",
      .help = "where results go (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(results_dir) },
    { .name = "listen",
      .arg = "ENDPOINT",
      .help = "listen at ipc:///PATH, not where carm profile looks\nfor this folder's collector",
      .parse = cli_parse_path,
      FIELD(listen) },
    /* For carm profile: write a line to stdout when ready, and end when stdin does. */
    { .name = "private", .parse = cli_parse_switch, FIELD(private) },
    CLI_VERBOSE_OPTION(struct daemon_config),
    { .name = "version", .help = "print the version", .parse = cli_parse_switch, FIELD(version) },
    { 0 },
};

static const struct cli_command command = {
    .name = "carmd",
    .synopsis = "[options]",
    .description = "Collect the measurements of carm profile, and store them. carm profile starts\n"
                   "a collector of its own when none serves its results folder.",
    .options = options,
};

/* Call it before any thread starts. Returns a descriptor that is readable on a request to stop. */
static int watch_stop_signals(void)
{
    sigset_t stopping;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGHUP);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static void serve(struct collector *collector, int stop_request)
{
    zmq_pollitem_t items[] = {
        { .socket = collector->socket, .events = ZMQ_POLLIN },
        { .fd = stop_request, .events = ZMQ_POLLIN },
    };

    while (!items[1].revents) {
        zmq_poll(items, 2, -1);
        for (int served = 0; served < BURST && collector_serve_one(collector); served++)
            continue;
    }
    collector_abandon_runs(collector);
}

static int run_daemon(const struct daemon_config *config, const char *results_dir)
{
    int stop_signals = watch_stop_signals();
    char *usual_endpoint = config->listen ? NULL : endpoint_for_results(results_dir, true);
    const char *endpoint = config->listen ? config->listen : usual_endpoint;
    struct listener listener;

    if (!endpoint) {
        log_error("cannot make a private folder for the socket in $XDG_RUNTIME_DIR or /tmp");
        log_hint("choose an endpoint with --listen");
        return EXIT_FAILURE;
    }
    int result = listener_open(&listener, endpoint);
    if (result == 0) {
        log_info("collecting at %s into %s", endpoint, results_dir);
        if (config->private)
            dprintf(STDOUT_FILENO, "ready\n");
        /* A batch system signals a whole job at its time limit. A private collector stays for the
         * last snapshots, and ends when its launcher does. */
        serve(&(struct collector){ .socket = listener.socket, .results_dir = results_dir },
              config->private ? STDIN_FILENO : stop_signals);
    }
    listener_close(&listener);
    free(usual_endpoint);
    return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct daemon_config config = { 0 };

    log_set_program(command.name);
    int rest = cli_parse(&command, argc, argv, &config);
    if (rest < 0)
        return rest == CLI_HELP_SHOWN ? EXIT_SUCCESS : EXIT_USAGE;
    if (rest < argc) {
        log_error("unexpected argument '%s'", argv[rest]);
        return EXIT_USAGE;
    }
    if (config.version) {
        puts("carmd " CARM_VERSION);
        return EXIT_SUCCESS;
    }
    log_set_level(config.verbosity);

    char *results_dir = results_prepare_root(config.results_dir, "--results-dir");
    int status = results_dir ? run_daemon(&config, results_dir) : EXIT_FAILURE;
    free(results_dir);
    return status;
}
