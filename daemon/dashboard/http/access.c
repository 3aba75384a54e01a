#include "daemon/dashboard/http/access.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/console/log.h"

#define ENV_TOKEN "CARM_TOKEN"
#define TOKEN_ALPHABET "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
#define BEARER "Bearer "

static bool is_usable(const char *token)
{
    return token && *token && strlen(token) <= TOKEN_MAX && !token[strspn(token, TOKEN_ALPHABET)];
}

int tokens_choose(struct tokens *tokens, const char *remembered)
{
    const char *preset = getenv(ENV_TOKEN);
    unsigned char secret[16];

    if (preset && *preset && !is_usable(preset)) {
        log_error(ENV_TOKEN " cannot be part of a URL");
        log_hint("use up to %d letters, digits and any of - . _ ~", TOKEN_MAX);
        return -EINVAL;
    }
    if (is_usable(preset) || is_usable(remembered)) {
        text_copy(tokens->owner, sizeof(tokens->owner), is_usable(preset) ? preset : remembered);
    } else {
        randombytes_buf(secret, sizeof(secret));
        sodium_bin2hex(tokens->owner, sizeof(tokens->owner), secret, sizeof(secret));
    }
    digest_texts((const char *[]){ "read-only", tokens->owner, NULL }, tokens->reader,
                 sizeof(tokens->reader));
    /* A browser shares cookies between ports, so each service needs a name of its own. */
    char suffix[9];
    digest_texts((const char *[]){ "cookie", tokens->reader, NULL }, suffix, sizeof(suffix));
    snprintf(tokens->cookie_name, sizeof(tokens->cookie_name), "carm_%s", suffix);
    unsetenv(ENV_TOKEN);
    return 0;
}

static bool is_token(const char *offered, const char *token)
{
    return offered && strlen(offered) == strlen(token) &&
           sodium_memcmp(offered, token, strlen(token)) == 0;
}

enum access access_of(const struct tokens *tokens, const struct request *request)
{
    const char *header = request_header(request, "Authorization");
    const char *bearer =
        header && strncasecmp(header, BEARER, strlen(BEARER)) == 0 ? header + strlen(BEARER) : NULL;
    const char *query = request_text(request, "token");
    const char *cookie = request_cookie(request, tokens->cookie_name);

    if (is_token(bearer, tokens->owner))
        return ACCESS_OWNER;
    bool may_read = is_token(bearer, tokens->reader) || is_token(query, tokens->owner) ||
                    is_token(query, tokens->reader) || is_token(cookie, tokens->reader);
    return may_read ? ACCESS_READER : ACCESS_NONE;
}

bool is_from_another_origin(const struct request *request)
{
    const char *origin = request_header(request, "Origin"), *host = request_header(request, "Host");
    const char *site = request_header(request, "Sec-Fetch-Site");
    const char *mode = request_header(request, "Sec-Fetch-Mode");

    /* The browser's own word also holds behind a proxy that changes Host. */
    if (site && strcmp(site, "same-origin") == 0)
        return false;
    if (origin) {
        const char *authority = strstr(origin, "://");

        return !authority || !host || strcasecmp(authority + strlen("://"), host) != 0;
    }
    /* Following a shared link is fine. */
    return site && strcmp(site, "none") != 0 && !(mode && strcmp(mode, "navigate") == 0);
}
