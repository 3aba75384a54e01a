#include "daemon/dashboard/http/openssl.h"

#include "common/base/array.h"
#include "common/base/library.h"

struct openssl openssl;

static const struct library_import imports[] = {
    LIBRARY_IMPORT(openssl, TLS_server_method),
    LIBRARY_IMPORT(openssl, SSL_CTX_new),
    LIBRARY_IMPORT(openssl, SSL_CTX_free),
    LIBRARY_IMPORT(openssl, SSL_CTX_ctrl),
    LIBRARY_IMPORT(openssl, SSL_CTX_set_default_passwd_cb),
    LIBRARY_IMPORT(openssl, SSL_CTX_use_certificate_chain_file),
    LIBRARY_IMPORT(openssl, SSL_CTX_use_PrivateKey_file),
    LIBRARY_IMPORT(openssl, SSL_CTX_check_private_key),
    LIBRARY_IMPORT(openssl, SSL_new),
    LIBRARY_IMPORT(openssl, SSL_free),
    LIBRARY_IMPORT(openssl, SSL_set_fd),
    LIBRARY_IMPORT(openssl, SSL_accept),
    LIBRARY_IMPORT(openssl, SSL_read),
    LIBRARY_IMPORT(openssl, SSL_write),
    LIBRARY_IMPORT(openssl, SSL_shutdown),
    LIBRARY_IMPORT(openssl, ERR_get_error),
    LIBRARY_IMPORT(openssl, ERR_reason_error_string),
};

bool openssl_load(void)
{
    return library_load("libssl.so.3", imports, ARRAY_LENGTH(imports)) == 0 ||
           library_load("libssl.so.1.1", imports, ARRAY_LENGTH(imports)) == 0;
}
