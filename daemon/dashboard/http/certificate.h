/* The certificate and key for HTTPS. libmicrohttpd takes their text, and cannot say which file is
 * at fault, so they are checked here. */
#pragma once

/* PEM texts. A zeroed one is empty. */
struct certificate {
    char *chain, *key;
};

/* The two paths may be the same. Returns 0, or -errno with nothing to clear, and logs. */
int certificate_load(struct certificate *certificate, const char *chain_path, const char *key_path);
void certificate_clear(struct certificate *certificate);
