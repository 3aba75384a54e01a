/* The layout of each message, as tables that drive both the encoder and the decoder. */
#pragma once

#include "common/wire/message.h"

enum value_kind {
    VALUE_UNSIGNED, /* bool, enum, uint32_t or uint64_t, by its size */
    VALUE_INT32,
    VALUE_DOUBLE, /* or a float, by its size */
    VALUE_TEXT,   /* a terminated array of char */
    VALUE_STRING, /* char * */
    VALUE_STRUCT,
    VALUE_FIXED_ARRAY,   /* `limit` elements in place */
    VALUE_COUNTS,        /* `limit` uint64_t in place, sent without the zeros at their end */
    VALUE_COUNTED_ARRAY, /* up to `limit` elements in place, with a size_t count */
    VALUE_LIST,          /* a pointer to up to `limit` elements, with a size_t count */
};

struct field {
    enum value_kind kind;
    unsigned since; /* the first version that has it; such members come last in their struct */
    size_t offset, size;
    uint64_t limit;               /* the largest value, or number of elements */
    size_t count_offset;          /* in the same struct as the field */
    const struct field *children; /* a struct's members, or the one element of an array */
    size_t child_count;
};

/* Indexed by message type; offsets are into struct message. */
extern const struct field message_bodies[MESSAGE_TYPE_COUNT];
