#include "daemon/dashboard/http/certificate.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <string.h>
#include <unistd.h>

#include "common/console/log.h"

/* The functions up to certificate_load return GnuTLS's codes. */

static int read_chain(const char *path, gnutls_datum_t *text)
{
    gnutls_x509_crt_t *certificates;
    unsigned count;
    int code = gnutls_load_file(path, text);

    if (code < 0)
        return code;
    code = gnutls_x509_crt_list_import2(&certificates, &count, text, GNUTLS_X509_FMT_PEM, 0);
    if (code < 0)
        return code;
    for (unsigned i = 0; i < count; i++)
        gnutls_x509_crt_deinit(certificates[i]);
    gnutls_free(certificates);
    return 0;
}

static int read_key(const char *path, const gnutls_datum_t *chain, gnutls_datum_t *text)
{
    gnutls_certificate_credentials_t credentials;
    int code = gnutls_load_file(path, text);

    if (code < 0)
        return code;
    code = gnutls_certificate_allocate_credentials(&credentials);
    if (code < 0)
        return code;
    code = gnutls_certificate_set_x509_key_mem(credentials, chain, text, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return code;
}

static const char *describe_failure(int code, const char *path)
{
    switch (code) {
    case GNUTLS_E_FILE_ERROR:
        return access(path, R_OK) ? strerror(errno) : "it cannot be read as a file";
    case GNUTLS_E_NO_CERTIFICATE_FOUND:
    case GNUTLS_E_BASE64_UNEXPECTED_HEADER_ERROR:
    case GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE:
        return "it holds none";
    case GNUTLS_E_DECRYPTION_FAILED:
        return "it has a passphrase";
    case GNUTLS_E_CERTIFICATE_KEY_MISMATCH:
        return "it is the key of another certificate";
    default:
        return gnutls_strerror(code);
    }
}

int certificate_load(struct certificate *certificate, const char *chain_path, const char *key_path)
{
    gnutls_datum_t chain = { 0 }, key = { 0 };

    int code = read_chain(chain_path, &chain);
    if (code < 0) {
        log_error("cannot use %s as a certificate: %s", chain_path,
                  describe_failure(code, chain_path));
        log_hint("give --gui-tls-cert a PEM file, with the host's certificate first");
        goto fail;
    }
    code = read_key(key_path, &chain, &key);
    if (code < 0) {
        log_error("cannot use %s as the certificate's key: %s", key_path,
                  describe_failure(code, key_path));
        log_hint("give --gui-tls-key the PEM key of that certificate, with no passphrase");
        goto fail;
    }
    *certificate = (struct certificate){ (char *)chain.data, (char *)key.data };
    return 0;

fail:
    gnutls_free(chain.data);
    gnutls_free(key.data);
    return -EINVAL;
}

void certificate_clear(struct certificate *certificate)
{
    gnutls_free(certificate->chain);
    gnutls_free(certificate->key);
    *certificate = (struct certificate){ 0 };
}
