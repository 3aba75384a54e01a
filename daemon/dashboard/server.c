#include "daemon/dashboard/server.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <netdb.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/console/log.h"
#include "daemon/dashboard/api/api.h"
#include "daemon/dashboard/http/assets.h"
#include "daemon/dashboard/http/tls.h"

enum { PORTS_TRIED = 100 };

static const struct route {
    const char *method, *path;
    enum access access;
    size_t body_limit; /* 0: it takes no body */
    api_handler *handle;
} routes[] = {
    { "GET", "/api/v1/about", ACCESS_READER, 0, api_about },
    { "GET", "/api/v1/status", ACCESS_READER, 0, api_status },
    { "GET", "/api/v1/machines", ACCESS_READER, 0, api_machines },
    { "GET", "/api/v1/runs", ACCESS_READER, 0, api_runs },
    { "GET", "/api/v1/points", ACCESS_READER, 0, api_points },
    { "GET", "/api/v1/breakdown", ACCESS_READER, 0, api_breakdown },
    { "GET", "/api/v1/timeline", ACCESS_READER, 0, api_timeline },
    { "GET", "/api/v1/comparison", ACCESS_READER, 0, api_comparison },
    { "GET", "/api/v1/settings", ACCESS_READER, 0, api_settings },
    { "PATCH", "/api/v1/settings", ACCESS_OWNER, BODY_LIMIT, api_change_settings },
    { "POST", "/api/v1/import", ACCESS_OWNER, IMPORT_LIMIT, api_import },
    { "GET", "/api/v1/job", ACCESS_OWNER, 0, api_job },
    { "POST", "/api/v1/job", ACCESS_OWNER, BODY_LIMIT, api_start_job },
    { "DELETE", "/api/v1/job", ACCESS_OWNER, 0, api_cancel_job },
    { "GET", "/api/v1/paraver", ACCESS_READER, 0, api_trace },
    { "GET", "/api/v1/paraver/plot", ACCESS_READER, 0, api_trace_plot },
    { "GET", "/api/v1/paraver/timeline", ACCESS_READER, 0, api_trace_timeline },
    { "GET", "/api/v1/paraver/burst", ACCESS_READER, 0, api_trace_burst },
    { "GET", "/api/v1/paraver/roof", ACCESS_READER, 0, api_trace_roof },
    { "POST", "/api/v1/paraver/export", ACCESS_OWNER, 0, api_trace_export },
};

static json_object *route(struct request *request)
{
    bool path_is_known = false;

    for (const struct route *row = routes; row < routes + ARRAY_LENGTH(routes); row++) {
        if (strcmp(request->path, row->path) != 0)
            continue;
        path_is_known = true;
        if (strcmp(request->method, row->method) != 0)
            continue;
        if (request->access < row->access)
            return request_fail(request, HTTP_FORBIDDEN,
                                "this needs the owner's token as 'Authorization: Bearer'; open the "
                                "URL that carm gui printed");
        json_object *refusal = row->body_limit ? request_read_body(request, row->body_limit) : NULL;
        return request->status == HTTP_OK ? row->handle(request) : refusal;
    }
    if (path_is_known)
        return request_fail(request, HTTP_METHOD_NOT_ALLOWED, "this route does not take %s",
                            request->method);
    return request_fail(request, HTTP_NOT_FOUND, "there is no such route; the API is at /api/v1/");
}

/* The cookie lets the page load its scripts, and be reloaded without a token in its URL. */
static void send_asset(struct request *request, const char *type, const char *text)
{
    const struct tokens *tokens = &request->dashboard->tokens;
    char cookie[160] = "";

    if (strcmp(type, "text/html") == 0)
        snprintf(cookie, sizeof(cookie),
                 "Set-Cookie: %s=%s; Path=/; Max-Age=2592000; HttpOnly; SameSite=Strict%s\r\n",
                 tokens->cookie_name, tokens->reader, request->dashboard->tls ? "; Secure" : "");
    request_send(request, type, cookie, text);
}

static void answer(struct request *request)
{
    const char *type, *asset = asset_find(request->path, &type);

    request->access = access_of(&request->dashboard->tokens, request);
    if (request->access == ACCESS_NONE)
        request_send_json(request, request_fail(request, HTTP_UNAUTHORIZED,
                                                "the token is missing or wrong; open the whole URL "
                                                "that carm gui printed"));
    else if (is_from_another_origin(request))
        request_send_json(request, request_fail(request, HTTP_FORBIDDEN,
                                                "requests from another origin are refused"));
    else if (asset && (!strcmp(request->method, "GET") || !strcmp(request->method, "HEAD")))
        send_asset(request, type, asset);
    else
        request_send_json(request, route(request));
}

/* Takes every request, so civetweb's own file serving, CGI and CORS never see one. */
static int serve_request(struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    struct request request = { .connection = connection,
                               .dashboard = info->user_data,
                               .method = info->request_method,
                               .path = info->local_uri ?: "",
                               .status = HTTP_OK };

    /* Otherwise civetweb would read all of a body that was refused. */
    mg_disable_connection_keep_alive(connection);
    answer(&request);
    if (request.dashboard->logs_requests)
        log_line(LOG_ERRORS, "", "%s %s %s: %d", info->remote_addr, request.method, request.path,
                 request.status);
    request_release(&request);
    return request.status;
}

static int log_civetweb(const struct mg_connection *connection, const char *message)
{
    (void)connection;
    log_debug("civetweb: %s", message);
    return 1;
}

/* Binds a socket, and sets the port that it got. Returns it, or -errno. */
static int bind_to(struct sockaddr_in *address)
{
    const int on = 1;
    socklen_t size = sizeof(*address);
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (bound < 0)
        return -errno;
    setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (bind(bound, (struct sockaddr *)address, size) == 0 &&
        getsockname(bound, (struct sockaddr *)address, &size) == 0)
        return bound;
    int error = errno;
    close(bound);
    return -error;
}

/* No request waits for an event and no connection is kept, so open tabs hold no worker. */
static struct mg_context *start_at(struct dashboard *dashboard, struct sockaddr_in *address)
{
    const struct mg_callbacks callbacks = { .begin_request = serve_request,
                                            .log_message = log_civetweb };
    struct mg_server_port bound;
    char endpoint[32], workers[8], patience_ms[16];
    const char *options[] = {
        "listening_ports", endpoint,      "num_threads", workers, "request_timeout_ms",
        patience_ms,       "tcp_nodelay", "1",           NULL
    };

    snprintf(endpoint, sizeof(endpoint), "%s:%u", inet_ntoa(address->sin_addr),
             ntohs(address->sin_port));
    snprintf(workers, sizeof(workers), "%d", SERVER_WORKERS);
    snprintf(patience_ms, sizeof(patience_ms), "%d", 1000 * SERVER_PATIENCE_S);
    mg_init_library(0);
    struct mg_context *server = mg_start(&callbacks, dashboard, options);
    if (server && mg_get_server_ports(server, 1, &bound) == 1)
        address->sin_port = htons((uint16_t)bound.port);
    return server;
}

/* Takes `bound` over. Without TLS it only found the port, since civetweb does not tell why it
 * cannot listen. Returns NULL, or the reason for a failure. */
static const char *start_on(struct dashboard *dashboard, int bound, struct sockaddr_in *address,
                            bool takes_any_port)
{
    struct sockaddr_in inner = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };

    if (dashboard->tls)
        dashboard->server = start_at(dashboard, &inner);
    if (dashboard->server) {
        int error = tls_start(dashboard->tls, bound, &inner);

        return error ? strerror(error) : NULL;
    }
    close(bound);
    if (takes_any_port)
        address->sin_port = 0;
    if (!dashboard->tls)
        dashboard->server = start_at(dashboard, address);
    return dashboard->server ? NULL : "the server did not start; --verbose says why";
}

int server_start(struct dashboard *dashboard, const char *host, int port,
                 struct sockaddr_in *address)
{
    struct addrinfo *found;
    int error = getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);

    if (error) {
        log_error("cannot listen at %s: %s", host, gai_strerror(error));
        log_hint("give --gui-host an IPv4 address of this machine, such as 127.0.0.1");
        return -1;
    }
    memcpy(address, found->ai_addr, sizeof(*address));
    freeaddrinfo(found);
    int bound = -EADDRINUSE;
    for (int next = port; bound == -EADDRINUSE && next < port + PORTS_TRIED && next <= UINT16_MAX;
         next++) {
        address->sin_port = htons((uint16_t)next);
        bound = bind_to(address);
    }
    const char *failure =
        bound < 0 ? strerror(-bound) : start_on(dashboard, bound, address, port == 0);
    if (failure) {
        log_error("cannot listen at %s:%d: %s", host, port, failure);
        log_hint("choose another address with --gui-host, or another port with --gui-port");
    } else if (port && port != ntohs(address->sin_port)) {
        log_info("port %d is busy; using %u", port, ntohs(address->sin_port));
    }
    return failure ? -1 : 0;
}

void server_stop(struct dashboard *dashboard)
{
    if (dashboard->server)
        mg_stop(dashboard->server);
    tls_free(dashboard->tls);
}
