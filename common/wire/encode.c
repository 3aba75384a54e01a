#include <errno.h>
#include <msgpack.h>

#include "common/wire/schema.h"

struct encoder {
    msgpack_packer packer;
    msgpack_sbuffer buffer;
    bool is_borrowed; /* the buffer, which then cannot grow */
    bool failed;
};

static int append(void *context, const char *bytes, size_t size)
{
    struct encoder *encoder = context;

    if (encoder->is_borrowed && size > encoder->buffer.alloc - encoder->buffer.size)
        encoder->failed = true;
    else
        encoder->failed |= msgpack_sbuffer_write(&encoder->buffer, bytes, size) != 0;
    return 0;
}

static void encode_text(msgpack_packer *packer, const char *text, size_t length)
{
    msgpack_pack_bin(packer, length);
    if (length)
        msgpack_pack_bin_body(packer, text, length);
}

static uint64_t unsigned_at(const void *value, size_t size)
{
    if (size == 8)
        return *(const uint64_t *)value;
    if (size == 4)
        return *(const uint32_t *)value;
    if (size == 2)
        return *(const uint16_t *)value;
    return *(const uint8_t *)value;
}

static size_t count_up_to_zeros(const uint64_t *values, size_t count)
{
    while (count > 0 && values[count - 1] == 0)
        count--;
    return count;
}

static void encode_field(msgpack_packer *packer, const struct field *field, const char *parent);

static void encode_elements(msgpack_packer *packer, const struct field *element,
                            const char *elements, size_t count)
{
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        encode_field(packer, element, elements + i * element->size);
}

static void encode_field(msgpack_packer *packer, const struct field *field, const char *parent)
{
    const void *value = parent + field->offset;
    const size_t *count = (const void *)(parent + field->count_offset);
    const char *const *pointer = value;

    switch (field->kind) {
    case VALUE_UNSIGNED:
        msgpack_pack_uint64(packer, unsigned_at(value, field->size));
        break;
    case VALUE_INT32:
        msgpack_pack_int32(packer, *(const int32_t *)value);
        break;
    case VALUE_DOUBLE:
        msgpack_pack_double(packer, field->size == sizeof(float) ? *(const float *)value
                                                                 : *(const double *)value);
        break;
    case VALUE_TEXT:
        encode_text(packer, value, strnlen(value, field->size - 1));
        break;
    case VALUE_STRING:
        encode_text(packer, *pointer, *pointer ? strlen(*pointer) : 0);
        break;
    case VALUE_STRUCT:
        msgpack_pack_array(packer, field->child_count);
        for (size_t i = 0; i < field->child_count; i++)
            encode_field(packer, &field->children[i], value);
        break;
    case VALUE_FIXED_ARRAY:
        encode_elements(packer, field->children, value, field->limit);
        break;
    case VALUE_COUNTS:
        encode_elements(packer, field->children, value, count_up_to_zeros(value, field->limit));
        break;
    case VALUE_COUNTED_ARRAY:
        encode_elements(packer, field->children, value,
                        *count < field->limit ? *count : field->limit);
        break;
    case VALUE_LIST:
        encode_elements(packer, field->children, *pointer, *count);
        break;
    }
}

static void encode_message(struct encoder *encoder, const struct message *message)
{
    msgpack_packer_init(&encoder->packer, encoder, append);
    msgpack_pack_array(&encoder->packer, 3);
    msgpack_pack_uint32(&encoder->packer, WIRE_VERSION);
    msgpack_pack_uint32(&encoder->packer, message->type);
    encode_field(&encoder->packer, &message_bodies[message->type], (const char *)message);
}

int message_encode_into(struct message *message, char *room, size_t size)
{
    struct encoder encoder = { .buffer = { .data = room, .alloc = size }, .is_borrowed = true };

    encode_message(&encoder, message);
    if (encoder.failed)
        return -EMSGSIZE;
    message->source = (struct encoded_message){ room, encoder.buffer.size };
    return 0;
}

int message_encode(const struct message *message, struct encoded_message *encoded)
{
    struct encoder encoder = { 0 };

    encode_message(&encoder, message);
    if (encoder.failed) {
        free(encoder.buffer.data);
        return -ENOMEM;
    }
    *encoded = (struct encoded_message){ encoder.buffer.data, encoder.buffer.size };
    return 0;
}
