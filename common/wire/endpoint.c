#include "common/wire/endpoint.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/private_folder.h"

const char *endpoint_path(const char *endpoint)
{
    if (!text_starts_with(endpoint, IPC_SCHEME "/")) {
        log_error("'%s' is not a collector endpoint", endpoint);
        log_hint("write it as " IPC_SCHEME "/absolute/path or " TCP_SCHEME "HOST:PORT");
        return NULL;
    }
    const char *path = endpoint + strlen(IPC_SCHEME);
    if (strlen(path) > IPC_PATH_MAX) {
        log_error("the socket path %s is over the system's limit of %d bytes", path, IPC_PATH_MAX);
        log_hint("choose a shorter one");
        return NULL;
    }
    return path;
}

bool endpoint_is_tcp(const char *endpoint)
{
    return text_starts_with(endpoint, TCP_SCHEME);
}

int endpoint_parse_tcp(const char *endpoint, struct tcp_endpoint *parsed)
{
    const char *host = endpoint_is_tcp(endpoint) ? endpoint + strlen(TCP_SCHEME) : "";
    size_t length = strcspn(host, ":,;/ ");
    const char *port = host + length + (host[length] == ':');
    bool is_any = strcmp(port, "*") == 0, is_number = !port[strspn(port, "0123456789")];
    unsigned long number = strtoul(port, NULL, 10);

    if (length == 0 || length >= sizeof(parsed->host) || !(is_any || is_number) ||
        number > UINT16_MAX) {
        log_error("'%s' is not a TCP endpoint", endpoint);
        log_hint("write it as " TCP_SCHEME "HOST:PORT, with a name or an IPv4 address");
        return -EINVAL;
    }
    text_copy(parsed->host, length + 1, host);
    parsed->port = (unsigned)number;
    return 0;
}

char *endpoint_for_results(const char *results_dir, bool create)
{
    const char *runtime_dir = getenv("XDG_RUNTIME_DIR");
    unsigned char digest[crypto_hash_sha256_BYTES];
    char name[17];
    char *endpoint = NULL;
    char *folder = text_format(
        "%s/carm-%u", runtime_dir && *runtime_dir == '/' ? runtime_dir : "/tmp", geteuid());

    crypto_hash_sha256(digest, (const unsigned char *)results_dir, strlen(results_dir));
    sodium_bin2hex(name, sizeof(name), digest, sizeof(name) / 2);
    if (folder && create)
        mkdir(folder, S_IRWXU);
    if (folder && folder_is_private(folder))
        endpoint = text_format(IPC_SCHEME "%s/%s", folder, name);
    free(folder);
    return endpoint;
}

bool endpoint_is_served(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (probe < 0)
        return false;
    text_copy(address.sun_path, sizeof(address.sun_path), path);
    bool served = connect(probe, (struct sockaddr *)&address, sizeof(address)) == 0;
    close(probe);
    return served;
}
