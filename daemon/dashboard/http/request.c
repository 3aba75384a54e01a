#include "daemon/dashboard/http/request.h"

#include <civetweb.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"

#define SAFETY_HEADERS                                                                             \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                    \
    "frame-ancestors 'none'\r\n"                                                                   \
    "Cross-Origin-Resource-Policy: same-origin\r\n"                                                \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Referrer-Policy: no-referrer\r\n"                                                             \
    "Cache-Control: no-store\r\n"

const char *request_header(const struct request *request, const char *name)
{
    return mg_get_header(request->connection, name);
}

const char *request_text(struct request *request, const char *parameter)
{
    const char *query = mg_get_request_info(request->connection)->query_string ?: "";
    size_t size = strlen(query) + 1;
    char *value = malloc(size);

    if (!value)
        return NULL;
    int length = mg_get_var(query, size - 1, parameter, value, size);
    bool is_text = length >= 0 && (size_t)length == strlen(value);
    if (is_text && ARRAY_APPEND(request->decoded, request->decoded_count, value) == 0)
        return value;
    free(value);
    return NULL;
}

double request_number(struct request *request, const char *parameter)
{
    const char *text = request_text(request, parameter) ?: "";
    char *end;
    double number = strtod(text, &end);

    return end != text && !*end ? number : NAN;
}

json_object *request_read_body(struct request *request, size_t limit)
{
    long long size = mg_get_request_info(request->connection)->content_length;
    const char *expectation = request_header(request, "Expect");
    int got = 1;

    if (size < 0)
        return request_fail(request, HTTP_LENGTH_REQUIRED, "send a Content-Length with the body");
    if ((unsigned long long)size > limit)
        return request_fail(request, HTTP_TOO_LARGE,
                            "the body has %lld bytes, over the limit of %zu", size, limit);
    request->body = calloc((size_t)size + 1, 1);
    if (!request->body)
        return request_fail(request, HTTP_SERVER_ERROR, "carmd is out of memory");
    if (expectation && mg_strcasecmp(expectation, "100-continue") == 0)
        mg_printf(request->connection, "HTTP/1.1 100 Continue\r\n\r\n");
    while (got > 0 && request->body_size < (size_t)size) {
        got = mg_read(request->connection, request->body + request->body_size,
                      (size_t)size - request->body_size);
        request->body_size += got > 0 ? (size_t)got : 0;
    }
    return got > 0 ? NULL : request_fail(request, HTTP_BAD_REQUEST, "the body ended early");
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

void request_send(struct request *request, const char *type, const char *headers, const char *text)
{
    size_t size = strlen(text);

    mg_printf(request->connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n"
              "Connection: close\r\n" SAFETY_HEADERS "%s%s\r\n",
              request->status, mg_get_response_code_text(NULL, request->status), type, size,
              request->status == HTTP_UNAUTHORIZED ? "WWW-Authenticate: Bearer\r\n" : "", headers);
    if (strcmp(request->method, "HEAD") != 0)
        mg_write(request->connection, text, size);
}

void request_send_json(struct request *request, json_object *answer)
{
    const char *text = json_as_line(answer);

    if (!text)
        request->status = HTTP_SERVER_ERROR;
    request_send(request, "application/json", "", text ?: "{\"error\":\"carmd is out of memory\"}");
    json_object_put(answer);
}

void request_release(struct request *request)
{
    for (size_t i = 0; i < request->decoded_count; i++)
        free(request->decoded[i]);
    free(request->decoded);
    free(request->body);
}
