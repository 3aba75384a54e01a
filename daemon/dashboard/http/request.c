#include "daemon/dashboard/http/request.h"

#include <errno.h>
#include <math.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"

static const struct {
    const char *name, *value;
} fixed_headers[] = {
    { "Connection", "close" },
    { "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "X-Content-Type-Options", "nosniff" },
    { "Referrer-Policy", "no-referrer" },
};

struct request *request_new(struct MHD_Connection *connection, struct dashboard *dashboard,
                            const char *method, const char *path)
{
    struct request *request = malloc(sizeof(*request));

    if (request)
        *request = (struct request){ .connection = connection,
                                     .dashboard = dashboard,
                                     .method = method,
                                     .path = path,
                                     .status = HTTP_OK };
    return request;
}

void request_free(struct request *request)
{
    if (request)
        free(request->body);
    free(request);
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_cookie(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, name);
}

const char *request_text(const struct request *request, const char *parameter)
{
    const char *value = NULL;
    size_t size = 0;

    MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, parameter,
                                  strlen(parameter), &value, &size);
    /* A value with a NUL in it would pass for its beginning. */
    return value && strlen(value) == size ? value : NULL;
}

double request_number(const struct request *request, const char *parameter)
{
    const char *text = request_text(request, parameter) ?: "";
    char *end;
    double number = strtod(text, &end);

    return end != text && !*end ? number : NAN;
}

void request_await_body(struct request *request, size_t limit)
{
    const char *length = request_header(request, "Content-Length");

    if (!length || request_header(request, "Transfer-Encoding")) {
        REQUEST_REFUSE(request, HTTP_LENGTH_REQUIRED, "send a Content-Length with the body");
        return;
    }
    unsigned long long size = strtoull(length, NULL, 10);
    if (size > limit) {
        REQUEST_REFUSE(request, HTTP_TOO_LARGE, "the body has %llu bytes, over the limit of %zu",
                       size, limit);
        return;
    }
    request->body = calloc(size + 1, 1);
    if (!request->body) {
        request_send_json(request, NULL);
        return;
    }
    request->announced_size = size;
    request->stage = REQUEST_AWAITS_BODY;
}

int request_add_to_body(struct request *request, const char *bytes, size_t size)
{
    if (size > request->announced_size - request->body_size)
        return -EMSGSIZE;
    memcpy(request->body + request->body_size, bytes, size);
    request->body_size += size;
    return 0;
}

json_object *request_fail(struct request *request, enum http_status status, const char *format, ...)
{
    json_object *answer = json_object_new_object();
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    request->status = status;
    json_put_text(answer, "error", message);
    return answer;
}

/* Returns 0 or -ENOMEM. */
static int add_headers(struct MHD_Response *response, enum http_status status, const char *type,
                       const char *cookie)
{
    char content_type[64];

    snprintf(content_type, sizeof(content_type), "%s; charset=utf-8", type);
    if (!MHD_add_response_header(response, "Content-Type", content_type))
        return -ENOMEM;
    for (size_t i = 0; i < ARRAY_LENGTH(fixed_headers); i++) {
        if (!MHD_add_response_header(response, fixed_headers[i].name, fixed_headers[i].value))
            return -ENOMEM;
    }
    /* A browser asks for the icon again whenever the address changes, which is at every click. */
    const char *caching =
        strncmp(type, "image/", strlen("image/")) == 0 ? "private, max-age=3600" : "no-store";
    if (!MHD_add_response_header(response, "Cache-Control", caching))
        return -ENOMEM;
    if (status == HTTP_UNAUTHORIZED &&
        !MHD_add_response_header(response, "WWW-Authenticate", "Bearer"))
        return -ENOMEM;
    if (cookie && !MHD_add_response_header(response, "Set-Cookie", cookie))
        return -ENOMEM;
    return 0;
}

void request_send(struct request *request, const char *type, const char *cookie, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);

    request->stage = REQUEST_DROPPED;
    if (!response)
        return;
    if (add_headers(response, request->status, type, cookie) == 0 &&
        MHD_queue_response(request->connection, request->status, response))
        request->stage = REQUEST_ANSWERED;
    MHD_destroy_response(response);
}

void request_send_json(struct request *request, json_object *answer)
{
    const char *text = answer ? json_as_line(answer) : NULL;

    if (!text)
        request->status = HTTP_SERVER_ERROR;
    request_send(request, "application/json", NULL,
                 text ?: "{\"error\":\"carmd is out of memory\"}");
    json_object_put(answer);
}
