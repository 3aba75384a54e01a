/* Who may do what. docs/api.md gives the rules. */
#pragma once

#include "daemon/dashboard/http/request.h"

enum { TOKEN_MAX = 128 };

struct tokens {
    char owner[TOKEN_MAX + 1];
    char reader[33]; /* derived from the owner's, which it does not reveal */
    char cookie_name[32];
};

/* The owner's token is $CARM_TOKEN, which is then unset; else `remembered`, unless that is NULL;
 * else a new one. Returns 0 or -EINVAL, and logs. */
int tokens_choose(struct tokens *tokens, const char *remembered) __attribute__((nonnull(1)));

enum access access_of(const struct tokens *tokens, const struct request *request);

/* Whether a page of another site, or of another port, made the browser send it. */
bool is_from_another_origin(const struct request *request);
