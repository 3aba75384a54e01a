#include "daemon/dashboard/http/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/console/log.h"
#include "daemon/collector/descriptors.h"
#include "daemon/dashboard/http/certificate.h"

#define TLS_VERSIONS "NORMAL:-VERS-TLS1.1:-VERS-TLS1.0"

enum {
    PORTS_TRIED = 100,
    SILENCE_MAX_S = 10,
    /* A route may call whatever a main thread can. Only the pages that it touches take memory. */
    STACK_BYTES = 8 << 20,
};

static void log_request(const struct request *request)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    char client[INET_ADDRSTRLEN] = "";

    inet_ntop(AF_INET, &((struct sockaddr_in *)info->client_addr)->sin_addr, client,
              sizeof(client));
    log_line(LOG_ERRORS, "", "%s %s %s: %d", client, request->method, request->path,
             request->status);
}

/* libmicrohttpd calls this with the headers. Unless they are answered, it calls again with each
 * part of the body, and once more at its end. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *part, size_t *part_size, void **state)
{
    const struct server *server = context;
    struct request *request = *state;

    (void)version;
    if (!request) {
        request = request_new(connection, server->options.dashboard, method, path);
        if (!request)
            return MHD_NO;
        *state = request;
    }
    if (*part_size > 0) {
        int result = request_add_to_body(request, part, *part_size);

        *part_size = 0;
        return result == 0 ? MHD_YES : MHD_NO;
    }
    server->options.handle(request);
    if (request->stage == REQUEST_ANSWERED && server->options.logs_requests)
        log_request(request);
    return request->stage == REQUEST_DROPPED ? MHD_NO : MHD_YES;
}

static void end_request(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    request_free(*state);
    *state = NULL;
}

__attribute__((format(printf, 2, 0))) static void
log_library_message(void *context, const char *format, va_list arguments)
{
    char message[512];

    (void)context;
    vsnprintf(message, sizeof(message), format, arguments);
    log_debug("libmicrohttpd: %.*s", (int)strcspn(message, "\n"), message);
}

/* Also sets the port that it got. Returns the socket, or -errno. */
static int listen_at(struct sockaddr_in *address)
{
    const int on = 1;
    socklen_t size = sizeof(*address);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (listener < 0)
        return -errno;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (bind(listener, (struct sockaddr *)address, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)address, &size) == 0)
        return listener;
    int error = errno;
    close(listener);
    return -error;
}

/* Sets `address`. Returns the socket or -errno, and logs. */
static int open_listener(const char *host, int port, struct sockaddr_in *address)
{
    struct addrinfo *found;
    int error = getaddrinfo(host, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);

    if (error) {
        log_error("cannot listen at %s: %s", host, gai_strerror(error));
        log_hint("give --gui-host an IPv4 address of this machine, such as 127.0.0.1");
        return -EADDRNOTAVAIL;
    }
    memcpy(address, found->ai_addr, sizeof(*address));
    freeaddrinfo(found);

    int listener = -EADDRINUSE, last_port = MIN(port + PORTS_TRIED - 1, UINT16_MAX);
    for (int next = port; listener == -EADDRINUSE && next <= last_port; next++) {
        address->sin_port = htons((uint16_t)next);
        listener = listen_at(address);
    }
    if (listener < 0) {
        log_error("cannot listen at %s:%d: %s", host, port, strerror(-listener));
        log_hint("choose another address with --gui-host, or another port with --gui-port");
    } else if (port && port != ntohs(address->sin_port)) {
        log_info("port %d is busy; using %u", port, ntohs(address->sin_port));
    }
    return listener;
}

/* Takes `listener` over. Returns 0 or -errno, and logs. */
static int start_daemon(struct server *server, int listener, const struct certificate *certificate)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG | (certificate->chain ? MHD_USE_TLS : 0);
    unsigned connections = descriptors_share_reserve(listener);
    const struct MHD_OptionItem no_options[] = { { MHD_OPTION_END, 0, NULL } };
    const struct MHD_OptionItem tls_options[] = {
        { MHD_OPTION_HTTPS_MEM_CERT, 0, certificate->chain },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, certificate->key },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS },
        { MHD_OPTION_END, 0, NULL },
    };

    /* clang-format off */
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, take_request, server,
        MHD_OPTION_EXTERNAL_LOGGER, log_library_message, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, connections - connections / 4,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)SILENCE_MAX_S,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_ARRAY, certificate->chain ? tls_options : no_options,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon)
        return 0;
    log_error("the dashboard's HTTP server did not start");
    log_hint("--verbose says why; 'ulimit -a' shows the limits on memory and processes");
    return -EIO;
}

int server_start(struct server *server, const struct server_options *options)
{
    struct certificate certificate = { 0 };

    *server = (struct server){ .options = *options };
    if (options->certificate_path) {
        int result = certificate_load(&certificate, options->certificate_path,
                                      options->key_path ?: options->certificate_path);
        if (result)
            return result;
    }
    int listener = open_listener(options->host, options->port, &server->address);
    int result = listener < 0 ? listener : start_daemon(server, listener, &certificate);
    certificate_clear(&certificate);
    return result;
}

void server_stop(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
}
