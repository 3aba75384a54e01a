/* carmd: the collector and, unless it is private, the dashboard. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/base/version.h"
#include "common/console/log.h"
#include "common/console/options.h"
#include "common/console/streams.h"
#include "common/files/folder.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"
#include "daemon/collector/collector.h"
#include "daemon/collector/direct.h"
#include "daemon/collector/open_runs.h"
#include "daemon/collector/symbols/lookup.h"
#include "daemon/dashboard/dashboard.h"

struct daemon_config {
    const char *results_dir;
    const char *listen;
    uint32_t max_memory_mb;
    struct dashboard_options gui;
    bool private;
    bool version;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct daemon_config, name)

static const struct cli_option options[] = {
    { .name = "results-dir",
      .arg = "DIR",
      .help = "the results folder (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(results_dir) },
    DASHBOARD_OPTIONS(struct daemon_config, gui),
    { .name = "listen",
      .arg = "ENDPOINT",
      .help =
          "tcp://HOST:PORT: collect from other hosts too,\nencrypted; * is any address or port\n"
          "ipc:///PATH: listen there, not where carm profile\nlooks for this folder's collector",
      .parse = cli_parse_path,
      FIELD(listen) },
    { .name = "max-memory",
      .arg = "MB",
      .help = "the most memory for the runs that are not stored yet\n"
              "(default: half of this host's memory)",
      .parse = cli_parse_count,
      FIELD(max_memory_mb) },
    /* For carm profile: write a line to stdout when ready, and end when stdin does. Without
     * --listen, the messages themselves come over stdin. */
    { .name = "private", .parse = cli_parse_switch, FIELD(private) },
    CLI_VERBOSE_OPTION(struct daemon_config),
    { .name = "version", .help = "print the version", .parse = cli_parse_switch, FIELD(version) },
    { 0 },
};

static struct cli_command command = {
    .name = "carmd",
    .synopsis = "[options]",
    .description = "Serve the dashboard of a results folder, and be the collector of each 'carm\n"
                   "profile' that stores there, so that a run shows while it goes on.\n"
                   "\n"
                   "    carm gui --gui-host 127.0.0.1\n"
                   "\n"
                   "The printed URL holds the owner's token, which can start programs as you. Set\n"
                   "$CARM_TOKEN to choose that token yourself.",
    .options = options,
};

/* Call it before any thread starts. */
static sigset_t block_stop_signals(void)
{
    sigset_t stopping;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGHUP);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    return stopping;
}

/* `dashboard` may be NULL. */
static void serve(struct collector *collector, struct dashboard *dashboard, int stop_request)
{
    uint64_t due_ns = 0;

    journals_prune(collector->results_dir);
    if (!collector->is_private)
        open_runs_recover(collector);
    for (bool goes_on = true; goes_on;) {
        goes_on = collector_wait(collector, stop_request, due_ns);
        collector_serve(collector);
        due_ns = dashboard ? collector_sample_timelines(collector) : UINT64_MAX;
    }
    collector_end(collector);
}

static int run_collector(const struct daemon_config *config, struct collector *collector,
                         const char *endpoint, int stop_signals)
{
    struct dashboard dashboard;

    log_info("collecting at %s into %s", endpoint, collector->results_dir);
    if (config->private) {
        dprintf(STDOUT_FILENO, "ready\n");
        /* A batch system signals a whole job at its time limit. A private collector stays for the
         * last snapshots, and ends when its launcher does. */
        serve(collector, NULL, STDIN_FILENO);
        return 0;
    }
    int result = dashboard_open(&dashboard, &config->gui, collector, endpoint);
    if (result == 0)
        serve(collector, &dashboard, stop_signals);
    dashboard_close(&dashboard);
    return result;
}

/* Otherwise each of the dashboard's threads would keep the memory of its largest answer. */
static void share_one_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static size_t memory_limit(const struct daemon_config *config)
{
    return config->max_memory_mb ? (size_t)config->max_memory_mb << 20
                                 : (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)getpagesize();
}

static int run_daemon(const struct daemon_config *config, const char *results_dir)
{
    sigset_t stopping = block_stop_signals();
    int stop_signals = signalfd(-1, &stopping, SFD_CLOEXEC);
    bool has_network = config->listen && endpoint_is_tcp(config->listen);
    const char *chosen_endpoint = has_network ? NULL : config->listen;
    char *usual_endpoint = chosen_endpoint ? NULL : endpoint_for_results(results_dir, true);
    const char *endpoint = chosen_endpoint ?: usual_endpoint;
    struct listener listener;

    if (!endpoint) {
        log_error("cannot make a private folder for the socket in $XDG_RUNTIME_DIR or /tmp");
        log_hint("choose an endpoint with --listen");
        return -EACCES;
    }
    int result = listener_open(&listener, endpoint, results_dir);
    if (result == 0) {
        struct collector collector = { .listener = &listener,
                                       .is_private = config->private,
                                       .bytes_max = memory_limit(config),
                                       .results_dir = results_dir };

        collector_init(&collector);
        if (has_network)
            result = listener_open_network(&listener, config->listen, NULL);
        if (result == 0)
            result = run_collector(config, &collector, endpoint, stop_signals);
    } else if (usual_endpoint && listener.path && endpoint_is_served(listener.path)) {
        dashboard_point_to_other(results_dir);
    }
    listener_close(&listener);
    free(usual_endpoint);
    return result;
}

static void run_direct(const struct daemon_config *config, const char *results_dir)
{
    block_stop_signals();
    dprintf(STDOUT_FILENO, "ready\n");
    direct_serve(results_dir, memory_limit(config));
}

/* Somebody else's results can be looked at without the right to add to them. */
static char *find_results(const struct daemon_config *config)
{
    if (!config->private && config->results_dir && access(config->results_dir, R_OK | X_OK) == 0 &&
        access(config->results_dir, W_OK) != 0)
        return realpath(config->results_dir, NULL);
    return results_prepare_root(config->results_dir, "--results-dir");
}

int main(int argc, char **argv)
{
    struct daemon_config config = { .gui.port = PORT_NOT_CHOSEN };

    if (argc == 2 && strcmp(argv[1], LOOKUP_FLAG) == 0) {
        lookup_serve();
        return EXIT_SUCCESS;
    }
    if (argc > 0 && strcmp(argv[0], "carm gui") == 0)
        command.name = argv[0];
    log_set_program(command.name);
    int parsed = cli_parse_with_operands(&command, argc, argv, &config);
    if (parsed < 0)
        return cli_exit_status(parsed);
    if (dashboard_options_check(&config.gui))
        return EXIT_USAGE;
    if (config.version) {
        puts("carmd " CARM_VERSION);
        return EXIT_SUCCESS;
    }
    log_set_level(config.verbosity);
    fill_closed_streams(0);
    share_one_heap();
    /* A collector that starts in the middle of a run has its variables, but is no part of it. */
    if (getenv(ENV_RUN_ID))
        setenv(ENV_RUN_ID, "0", 1);

    char *results_dir = find_results(&config);
    if (!results_dir)
        return EXIT_FAILURE;
    int result = 0;
    if (config.private && !config.listen)
        run_direct(&config, results_dir);
    else
        result = run_daemon(&config, results_dir);
    free(results_dir);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
