#include "daemon/http/server.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <netdb.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/console/log.h"
#include "daemon/api/api.h"
#include "daemon/http/assets.h"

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
    { "GET", "/api/v1/settings", ACCESS_READER, 0, api_settings },
    { "PATCH", "/api/v1/settings", ACCESS_OWNER, BODY_LIMIT, api_change_settings },
    { "POST", "/api/v1/import", ACCESS_OWNER, IMPORT_LIMIT, api_import },
    { "GET", "/api/v1/job", ACCESS_OWNER, 0, api_job },
    { "POST", "/api/v1/job", ACCESS_OWNER, BODY_LIMIT, api_start_job },
    { "DELETE", "/api/v1/job", ACCESS_OWNER, 0, api_cancel_job },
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
                 "Set-Cookie: %s=%s; Path=/; Max-Age=2592000; HttpOnly; SameSite=Strict\r\n",
                 tokens->cookie_name, tokens->reader);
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

/* civetweb does not tell why it cannot listen. Returns 0 or errno. */
static int try_address(const struct sockaddr_in *address)
{
    const int on = 1;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (probe < 0)
        return errno;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    int error = bind(probe, (const struct sockaddr *)address, sizeof(*address)) ? errno : 0;
    close(probe);
    return error;
}

/* No request waits for an event and no connection is kept, so open tabs hold no worker. */
static struct mg_context *start_at(struct dashboard *dashboard, struct sockaddr_in *address)
{
    const struct mg_callbacks callbacks = { .begin_request = serve_request,
                                            .log_message = log_civetweb };
    struct mg_server_port bound;
    char endpoint[32];
    const char *options[] = {
        "listening_ports", endpoint,      "num_threads", "64", "request_timeout_ms",
        "10000",           "tcp_nodelay", "1",           NULL
    };

    snprintf(endpoint, sizeof(endpoint), "%s:%u", inet_ntoa(address->sin_addr),
             ntohs(address->sin_port));
    struct mg_context *server = mg_start(&callbacks, dashboard, options);
    if (server && mg_get_server_ports(server, 1, &bound) == 1)
        address->sin_port = htons((uint16_t)bound.port);
    return server;
}

struct mg_context *server_start(struct dashboard *dashboard, const char *host, int port,
                                struct sockaddr_in *address)
{
    struct addrinfo *found;
    int error = getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);

    if (error) {
        log_error("cannot listen at %s: %s", host, gai_strerror(error));
        log_hint("give --gui-host an IPv4 address of this machine, such as 127.0.0.1");
        return NULL;
    }
    memcpy(address, found->ai_addr, sizeof(*address));
    freeaddrinfo(found);
    error = EADDRINUSE;
    for (int next = port; error == EADDRINUSE && next < port + PORTS_TRIED && next <= UINT16_MAX;
         next++) {
        address->sin_port = htons((uint16_t)next);
        error = try_address(address);
    }
    struct mg_context *server = error ? NULL : start_at(dashboard, address);
    if (!server) {
        log_error("cannot listen at %s:%d: %s", host, port,
                  error ? strerror(error) : "the server did not start; --verbose says why");
        log_hint("choose another address with --gui-host, or another port with --gui-port");
    } else if (port && port != ntohs(address->sin_port)) {
        log_info("port %d is busy; using %u", port, ntohs(address->sin_port));
    }
    return server;
}
