#include "daemon/dashboard/http/tls.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/console/log.h"
#include "daemon/dashboard/http/openssl.h"

/* A read of this size takes a whole record, so OpenSSL keeps nothing that poll would not see. */
enum { RECORD_SIZE_MAX = 16384, ACCEPT_RETRY_MS = 50 };

struct worker {
    struct tls *tls;
    pthread_t thread;
    int client; /* -1 while it has none */
};

struct tls {
    struct ssl_context *context;
    int listener;
    struct sockaddr_in plain_server;
    pthread_mutex_t lock; /* guards is_stopping and the workers' clients */
    bool is_stopping;
    struct worker workers[SERVER_WORKERS];
    size_t worker_count;
};

/* OpenSSL would otherwise ask on the terminal, which a service lacks. */
static int give_no_passphrase(char *text, int size, int is_writing, void *context)
{
    (void)is_writing;
    (void)context;
    memset(text, 0, (size_t)size);
    return -1;
}

/* Always false. */
static bool refuse_file(const char *what, const char *path, const char *remedy)
{
    const char *reason = access(path, R_OK)
                             ? strerror(errno)
                             : openssl.ERR_reason_error_string(openssl.ERR_get_error());

    log_error("cannot use %s as %s: %s", path, what, reason ?: "OpenSSL gives no reason");
    log_hint("%s", remedy);
    return false;
}

static bool load_identity(struct ssl_context *context, const char *certificate, const char *key)
{
    openssl.SSL_CTX_ctrl(context, OPENSSL_SET_LEAST_VERSION, OPENSSL_TLS_1_2, NULL);
    openssl.SSL_CTX_set_default_passwd_cb(context, give_no_passphrase);
    if (openssl.SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return refuse_file("a certificate", certificate,
                           "give --gui-tls-cert a PEM file, with the host's certificate first");
    if (openssl.SSL_CTX_use_PrivateKey_file(context, key, OPENSSL_PEM) != 1 ||
        openssl.SSL_CTX_check_private_key(context) != 1)
        return refuse_file(
            "the certificate's key", key,
            "give --gui-tls-key the PEM key of that certificate, with no passphrase");
    return true;
}

struct tls *tls_new(const char *certificate_path, const char *key_path)
{
    struct tls *tls = openssl_load() ? malloc(sizeof(*tls)) : NULL;

    if (tls)
        *tls = (struct tls){ .context = openssl.SSL_CTX_new(openssl.TLS_server_method()),
                             .listener = -1,
                             .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!tls || !tls->context) {
        log_error("cannot load OpenSSL (libssl.so.3), which --gui-tls-cert needs");
        log_hint("install it, or reach the dashboard through an SSH tunnel");
    } else if (load_identity(tls->context, certificate_path, key_path ?: certificate_path)) {
        return tls;
    }
    tls_free(tls);
    return NULL;
}

static void limit_waiting(int connection)
{
    const struct timeval patience = { .tv_sec = SERVER_PATIENCE_S };
    const int on = 1;

    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

/* Ends when the server does, which is also what drops a silent client. */
static void relay(struct ssl_connection *secure, int client, int server)
{
    struct pollfd sides[] = { { server, POLLIN, 0 }, { client, POLLIN, 0 } };
    char bytes[RECORD_SIZE_MAX];

    while (poll(sides, 2, -1) > 0) {
        if (sides[0].revents) {
            int size = (int)read(server, bytes, sizeof(bytes));

            if (size <= 0 || openssl.SSL_write(secure, bytes, size) != size)
                return;
            continue;
        }
        int size = openssl.SSL_read(secure, bytes, sizeof(bytes));
        /* A server that refuses a body still has its answer to give. */
        if (size <= 0 || send(server, bytes, (size_t)size, MSG_NOSIGNAL) != size) {
            shutdown(server, SHUT_WR);
            sides[1].fd = -1;
        }
    }
}

static void serve_client(const struct tls *tls, int client)
{
    struct ssl_connection *secure = openssl.SSL_new(tls->context);
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    limit_waiting(client);
    if (secure && server >= 0 && openssl.SSL_set_fd(secure, client) == 1 &&
        openssl.SSL_accept(secure) == 1 &&
        connect(server, (const struct sockaddr *)&tls->plain_server, sizeof(tls->plain_server)) ==
            0) {
        limit_waiting(server);
        relay(secure, client, server);
        openssl.SSL_shutdown(secure);
    }
    openssl.SSL_free(secure);
    if (server >= 0)
        close(server);
}

/* Closes the worker's last client. False once the server is stopping. */
static bool take_client(struct worker *worker, int client)
{
    pthread_mutex_lock(&worker->tls->lock);
    if (worker->client >= 0)
        close(worker->client);
    worker->client = client;
    bool goes_on = !worker->tls->is_stopping;
    pthread_mutex_unlock(&worker->tls->lock);
    return goes_on;
}

static void *work(void *context)
{
    struct worker *worker = context;

    while (take_client(worker, -1)) {
        int client = accept4(worker->tls->listener, NULL, NULL, SOCK_CLOEXEC);

        if (client < 0)
            poll(NULL, 0, ACCEPT_RETRY_MS);
        else if (take_client(worker, client))
            serve_client(worker->tls, client);
    }
    return NULL;
}

int tls_start(struct tls *tls, int listener, const struct sockaddr_in *plain_server)
{
    int error = listen(listener, SOMAXCONN) ? errno : 0;

    tls->listener = listener;
    tls->plain_server = *plain_server;
    while (!error && tls->worker_count < SERVER_WORKERS) {
        struct worker *worker = &tls->workers[tls->worker_count];

        *worker = (struct worker){ .tls = tls, .client = -1 };
        error = pthread_create(&worker->thread, NULL, work, worker);
        tls->worker_count += !error;
    }
    return error;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    pthread_mutex_lock(&tls->lock);
    tls->is_stopping = true;
    for (size_t i = 0; i < tls->worker_count; i++) {
        if (tls->workers[i].client >= 0)
            shutdown(tls->workers[i].client, SHUT_RDWR);
    }
    pthread_mutex_unlock(&tls->lock);
    if (tls->listener >= 0)
        shutdown(tls->listener, SHUT_RDWR);
    for (size_t i = 0; i < tls->worker_count; i++)
        pthread_join(tls->workers[i].thread, NULL);
    if (tls->listener >= 0)
        close(tls->listener);
    openssl.SSL_CTX_free(tls->context);
    free(tls);
}
