/* Where carm and carmd get a key. */
#pragma once

#include "common/wire/key.h"

void key_generate(struct key *key);

/* The key of this user's services: $CARM_KEY, else that in carm/collector.key below
 * $XDG_STATE_HOME or ~/.local/state, which is made if `create` is set. Returns 0, or logs and
 * returns -errno. */
int user_key_load(struct key *key, bool create);

/* key_make_pair with the linked libzmq. Logs a failure. */
int user_key_make_pair(const struct key *key, struct key_pair *pair);
