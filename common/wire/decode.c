#include <errno.h>
#include <msgpack.h>

#include "common/wire/schema.h"

enum { ZONE_CHUNK_SIZE = 64 << 10 };

/* The bytes of the number that follows a tag from 0xc4 to 0xdd; 0 for tags that we never send. */
static size_t number_size(uint8_t tag)
{
    if (tag >= 0xc4 && tag <= 0xc6) /* bin */
        return 1U << (tag - 0xc4);
    if (tag == 0xcb) /* double */
        return 8;
    if (tag >= 0xcc && tag <= 0xd3) /* unsigned and signed integers */
        return 1U << (tag & 3);
    if (tag == 0xdc || tag == 0xdd) /* arrays */
        return 2U << (tag & 1);
    return 0;
}

/* msgpack-c reserves memory for an array's count before it reads the elements, so five bytes can
 * take 8 GB. This checks first that the bytes hold exactly one value, with every element there. */
static bool is_one_whole_value(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;

    for (uint64_t expected = 1; expected > 0; expected--) {
        if (expected > (size_t)(end - bytes))
            return false;
        uint8_t tag = *bytes++;
        if (tag <= 0x7f || tag >= 0xe0) /* a small integer */
            continue;
        if (tag >= 0x90 && tag <= 0x9f) { /* a short array */
            expected += tag & 0x0f;
            continue;
        }
        size_t digits = number_size(tag);
        uint64_t number = 0;
        if (digits == 0 || digits > (size_t)(end - bytes))
            return false;
        while (digits--)
            number = number << 8 | *bytes++;
        if (tag >= 0xdc) {
            expected += number;
        } else if (tag <= 0xc6) {
            if (number > (size_t)(end - bytes))
                return false;
            bytes += number;
        }
    }
    return bytes == end;
}

static int decode_unsigned(const msgpack_object *object, const struct field *field, void *value)
{
    if (object->type != MSGPACK_OBJECT_POSITIVE_INTEGER || object->via.u64 > field->limit)
        return -EBADMSG;
    if (field->size == 8)
        *(uint64_t *)value = object->via.u64;
    else if (field->size == 4)
        *(uint32_t *)value = (uint32_t)object->via.u64;
    else if (field->size == 2)
        *(uint16_t *)value = (uint16_t)object->via.u64;
    else
        *(uint8_t *)value = (uint8_t)object->via.u64;
    return 0;
}

static int decode_int32(const msgpack_object *object, int32_t *value)
{
    if (!(object->type == MSGPACK_OBJECT_POSITIVE_INTEGER && object->via.u64 <= INT32_MAX) &&
        !(object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER && object->via.i64 >= INT32_MIN))
        return -EBADMSG;
    *value = (int32_t)object->via.i64;
    return 0;
}

static void *allocate_zeroed(msgpack_zone *zone, size_t size)
{
    void *memory = msgpack_zone_malloc(zone, size + 1);

    return memory ? memset(memory, 0, size + 1) : NULL;
}

static int decode_text(const msgpack_object *object, const struct field *field, void *value,
                       msgpack_zone *zone)
{
    const msgpack_object_bin *text = &object->via.bin;
    char *copy = value;

    if (object->type != MSGPACK_OBJECT_BIN ||
        (field->kind == VALUE_TEXT && text->size >= field->size))
        return -EBADMSG;
    if (field->kind == VALUE_STRING) {
        copy = allocate_zeroed(zone, text->size);
        *(char **)value = copy;
    }
    if (!copy)
        return -ENOMEM;
    if (text->size)
        memcpy(copy, text->ptr, text->size);
    return 0;
}

struct decoder {
    msgpack_zone *zone;
    unsigned version;
};

static int decode_field(const msgpack_object *object, const struct field *field, char *parent,
                        const struct decoder *decoder);

static size_t member_count(const struct field *structure, unsigned version)
{
    size_t count = structure->child_count;

    while (count > 0 && structure->children[count - 1].since > version)
        count--;
    return count;
}

/* A one-byte element must not make room for a struct of a thousand. */
static bool could_be_list_of(const msgpack_object_array *array, const struct field *element,
                             unsigned version)
{
    for (size_t i = 0; element->kind == VALUE_STRUCT && i < array->size; i++) {
        if (array->ptr[i].type != MSGPACK_OBJECT_ARRAY ||
            array->ptr[i].via.array.size != member_count(element, version))
            return false;
    }
    return true;
}

static int decode_children(const msgpack_object_array *array, const struct field *field,
                           char *parent, const struct decoder *decoder)
{
    bool is_struct = field->kind == VALUE_STRUCT;
    bool is_counted = field->kind == VALUE_COUNTED_ARRAY || field->kind == VALUE_LIST;
    size_t limit = is_struct ? member_count(field, decoder->version) : field->limit;
    char *children = parent + field->offset;
    int result = 0;

    if (is_counted || field->kind == VALUE_COUNTS ? array->size > limit : array->size != limit)
        return -EBADMSG;
    if (is_counted)
        *(size_t *)(parent + field->count_offset) = array->size;
    if (field->kind == VALUE_LIST) {
        if (!could_be_list_of(array, field->children, decoder->version))
            return -EBADMSG;
        children = allocate_zeroed(decoder->zone, array->size * field->children->size);
        if (!children)
            return -ENOMEM;
        *(char **)(parent + field->offset) = children;
    }
    for (size_t i = 0; i < array->size && result == 0; i++) {
        const struct field *child = is_struct ? &field->children[i] : field->children;

        result = decode_field(&array->ptr[i], child, children + (is_struct ? 0 : i * child->size),
                              decoder);
    }
    return result;
}

/* `parent` is zeroed. */
static int decode_field(const msgpack_object *object, const struct field *field, char *parent,
                        const struct decoder *decoder)
{
    void *value = parent + field->offset;

    switch (field->kind) {
    case VALUE_UNSIGNED:
        return decode_unsigned(object, field, value);
    case VALUE_INT32:
        return decode_int32(object, value);
    case VALUE_DOUBLE:
        if (object->type != MSGPACK_OBJECT_FLOAT64)
            return -EBADMSG;
        if (field->size == sizeof(float))
            *(float *)value = (float)object->via.f64;
        else
            *(double *)value = object->via.f64;
        return 0;
    case VALUE_TEXT:
    case VALUE_STRING:
        return decode_text(object, field, value, decoder->zone);
    default:
        if (object->type != MSGPACK_OBJECT_ARRAY)
            return -EBADMSG;
        return decode_children(&object->via.array, field, parent, decoder);
    }
}

static int decode_envelope(const msgpack_object *envelope, struct message *message)
{
    const msgpack_object *parts = envelope->via.array.ptr;

    if (envelope->type != MSGPACK_OBJECT_ARRAY || envelope->via.array.size != 3 ||
        parts[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return -EBADMSG;
    if (parts[0].via.u64 < OLDEST_WIRE_VERSION || parts[0].via.u64 > WIRE_VERSION)
        return -EPROTONOSUPPORT;
    if (parts[1].type != MSGPACK_OBJECT_POSITIVE_INTEGER || parts[1].via.u64 >= MESSAGE_TYPE_COUNT)
        return -EBADMSG;
    message->type = (enum message_type)parts[1].via.u64;
    const struct decoder decoder = { message->storage, (unsigned)parts[0].via.u64 };
    return decode_field(&parts[2], &message_bodies[message->type], (char *)message, &decoder);
}

int message_decode(const void *bytes, size_t size, struct message *message)
{
    msgpack_object envelope;

    memset(message, 0, sizeof(*message));
    if (!is_one_whole_value(bytes, size))
        return -EBADMSG;
    message->storage = msgpack_zone_new(ZONE_CHUNK_SIZE);
    if (!message->storage)
        return -ENOMEM;
    char *source = msgpack_zone_malloc(message->storage, size);
    if (source)
        message->source = (struct encoded_message){ memcpy(source, bytes, size), size };
    int result =
        msgpack_unpack(bytes, size, NULL, message->storage, &envelope) == MSGPACK_UNPACK_SUCCESS
            ? decode_envelope(&envelope, message)
            : -EBADMSG;
    if (result)
        message_release(message);
    return result;
}

void message_release(struct message *message)
{
    msgpack_zone_free(message->storage);
    message->storage = NULL;
    message->source = (struct encoded_message){ 0 };
}
