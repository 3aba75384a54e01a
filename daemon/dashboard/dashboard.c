#include "daemon/dashboard/dashboard.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/digest.h"
#include "common/base/random.h"
#include "common/console/log.h"
#include "common/files/user_files.h"
#include "common/wire/environment.h"
#include "daemon/dashboard/routes.h"

enum { DEFAULT_PORT = 8050 };

/* The file in which a results folder's service remembers its token and port. */
struct state_file_name {
    char text[48];
};

static struct state_file_name state_file_of(const char *results_dir)
{
    struct state_file_name name;
    char digest[17];

    digest_texts((const char *[]){ results_dir, NULL }, digest, sizeof(digest));
    snprintf(name.text, sizeof(name.text), "dashboard-%s.json", digest);
    return name;
}

static int port_to_try(const struct dashboard_options *options, json_object *state)
{
    double last = json_get_number(state, "port");

    if (options->port != PORT_NOT_CHOSEN)
        return options->port;
    return last >= 1 && last <= UINT16_MAX ? (int)last : DEFAULT_PORT;
}

static void announce(const struct dashboard *dashboard, json_object *state)
{
    const struct sockaddr_in *address = &dashboard->server.address;
    bool has_tls = dashboard->server.options.certificate_path != NULL;
    const char *token = dashboard->tokens.owner;
    const char *scheme = has_tls ? "https" : "http";
    bool is_everywhere = address->sin_addr.s_addr == htonl(INADDR_ANY);
    unsigned port = ntohs(address->sin_port);
    char url[TOKEN_MAX + 64], host[HOST_NAME_MAX + 1] = "";

    snprintf(url, sizeof(url), "%s://%s:%u/?token=%s", scheme,
             is_everywhere ? "127.0.0.1" : inet_ntoa(address->sin_addr), port, token);
    json_put_text(state, "token", token);
    json_put_count(state, "port", port);
    json_put_text(state, "url", url);
    int result =
        user_file_write(USER_STATE, state_file_of(dashboard->catalog.results_dir).text, state);
    if (result)
        log_warning("the token will change at the next start, as ~/.local/state/carm cannot be "
                    "written: %s; set XDG_STATE_HOME or CARM_TOKEN",
                    strerror(-result));
    if (is_everywhere && gethostname(host, sizeof(host) - 1) == 0) {
        log_info("from another machine: %s://%s:%u/?token=%s", scheme, host, port, token);
        if (!has_tls)
            log_info("that is not encrypted; or tunnel first: ssh -L %u:127.0.0.1:%u %s", port,
                     port, host);
    }
    printf("Dashboard: %s\n", url);
    fflush(stdout);
}

/* Returns 0 or -errno, and logs. */
static int start(struct dashboard *dashboard, const struct dashboard_options *options,
                 json_object *state)
{
    const struct server_options serving = { .host = options->host,
                                            .port = port_to_try(options, state),
                                            .certificate_path = options->certificate_path,
                                            .key_path = options->key_path,
                                            .logs_requests = options->debug,
                                            .handle = routes_answer,
                                            .dashboard = dashboard };

    int result = tokens_choose(&dashboard->tokens, json_get_text(state, "token"));
    if (result)
        return result;
    catalog_refresh(&dashboard->catalog);
    result = served_trace_open(&options->paraver, &dashboard->trace);
    if (result)
        return result;
    return server_start(&dashboard->server, &serving);
}

int dashboard_open(struct dashboard *dashboard, const struct dashboard_options *options,
                   struct collector *collector, const char *endpoint)
{
    json_object *state = user_file_read(USER_STATE, state_file_of(collector->results_dir).text);

    if (!state)
        state = json_object_new_object();
    *dashboard = (struct dashboard){
        .collector = collector,
        .endpoint = endpoint,
        .import_lock = PTHREAD_MUTEX_INITIALIZER,
        .shares_source = options->shares_source,
        .instance = random_id(),
        .jobs = { .lock = PTHREAD_MUTEX_INITIALIZER },
    };
    catalog_init(&dashboard->catalog, collector->results_dir);
    dashboard->catalog.logs_problems = true;
    run_cache_init(&dashboard->runs);
    /* A job's collector follows from its output folder. */
    unsetenv(ENV_COLLECTOR);
    int result = start(dashboard, options, state);
    if (result == 0)
        announce(dashboard, state);
    json_object_put(state);
    return result;
}

void dashboard_close(struct dashboard *dashboard)
{
    server_stop(&dashboard->server);
    job_table_clear(&dashboard->jobs);
    served_trace_free(dashboard->trace);
    run_cache_clear(&dashboard->runs);
    catalog_clear(&dashboard->catalog);
}

void dashboard_point_to_other(const char *results_dir)
{
    json_object *state = user_file_read(USER_STATE, state_file_of(results_dir).text);

    if (json_get_text(state, "url"))
        log_hint("or use its dashboard: %s", json_get_text(state, "url"));
    json_object_put(state);
}
