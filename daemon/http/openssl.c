#include "daemon/http/openssl.h"

#include <dlfcn.h>

struct openssl openssl;

#define FIND(name) (openssl.name = dlsym(library, #name))

bool openssl_load(void)
{
    void *library = dlopen("libssl.so.3", RTLD_NOW) ?: dlopen("libssl.so.1.1", RTLD_NOW);

    return library && FIND(TLS_server_method) && FIND(SSL_CTX_new) && FIND(SSL_CTX_free) &&
           FIND(SSL_CTX_ctrl) && FIND(SSL_CTX_set_default_passwd_cb) &&
           FIND(SSL_CTX_use_certificate_chain_file) && FIND(SSL_CTX_use_PrivateKey_file) &&
           FIND(SSL_CTX_check_private_key) && FIND(SSL_new) && FIND(SSL_free) && FIND(SSL_set_fd) &&
           FIND(SSL_accept) && FIND(SSL_read) && FIND(SSL_write) && FIND(SSL_shutdown) &&
           FIND(ERR_get_error) && FIND(ERR_reason_error_string);
}
