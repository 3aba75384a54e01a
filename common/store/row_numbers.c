#include "common/store/row_numbers.h"

#include <errno.h>
#include <string.h>

#include "common/base/array.h"
#include "common/files/jsonl.h"
#include "common/store/store.h"

enum member_type { UNSIGNED_32, UNSIGNED_64, FLAG, KIND, RANGE };

#define PREFIX(key) ",\"" key "\":"
#define MEMBER(key, type, field)                                                                   \
    {                                                                                              \
        key, PREFIX(key), sizeof(PREFIX(key)) - 1, type, offsetof(struct row_numbers, field)       \
    }

static const struct member {
    const char *key, *prefix;
    size_t prefix_length;
    enum member_type type;
    size_t offset;
} members[] = {
    MEMBER("pass", UNSIGNED_32, pass),
    MEMBER("rank", UNSIGNED_32, rank),
    MEMBER("thread", UNSIGNED_32, thread),
    MEMBER("thread_serial", UNSIGNED_32, row.thread.serial),
    MEMBER("kind", KIND, row.kind),
    MEMBER("busy_cores", UNSIGNED_32, row.busy_cores),
    MEMBER("outermost", FLAG, row.outermost),
    MEMBER("incomplete", FLAG, row.incomplete),
    MEMBER("calls", UNSIGNED_64, row.calls),
    MEMBER("first_ns", UNSIGNED_64, row.first_ns),
    MEMBER("last_ns", UNSIGNED_64, row.last_ns),
    MEMBER("time_ns", UNSIGNED_64, row.totals.time_ns),
    MEMBER("uncounted_ns", UNSIGNED_64, row.totals.uncounted_ns),
    MEMBER("scaled_ns", UNSIGNED_64, row.totals.scaled_ns),
    MEMBER("overhead_ps", UNSIGNED_64, row.totals.overhead_ps),
    MEMBER("off_cpu_ns", UNSIGNED_64, row.totals.off_cpu_ns),
    MEMBER("kernel_ns", UNSIGNED_64, row.totals.kernel_ns),
    MEMBER("waiting_ns", UNSIGNED_64, row.totals.waiting_ns),
    MEMBER("id", UNSIGNED_32, row.id),
    MEMBER("parent", UNSIGNED_32, row.parent),
    MEMBER("cpus", RANGE, row.thread.affinity.cpus),
    MEMBER("cores", RANGE, row.thread.affinity.cores),
};

static const struct member *const members_end = members + ARRAY_LENGTH(members);

/* Rows that were written before it was added end before it. */
static bool starts_later_members(const struct member *member)
{
    return member->offset == offsetof(struct row_numbers, row.totals.off_cpu_ns) ||
           member->offset == offsetof(struct row_numbers, row.thread.affinity.cpus);
}

static bool is_left_out(const struct member *member, const struct row_numbers *numbers)
{
    return member->offset == offsetof(struct row_numbers, row.busy_cores) &&
           numbers->row.kind == ROW_REGION;
}

static void set(const struct member *member, struct row_numbers *numbers, uint64_t value)
{
    void *field = (char *)numbers + member->offset;

    if (member->type == UNSIGNED_64)
        *(uint64_t *)field = value;
    else if (member->type == UNSIGNED_32)
        *(uint32_t *)field = (uint32_t)value;
    else if (member->type == FLAG)
        *(bool *)field = value;
    else
        numbers->row.kind = (enum row_kind)value;
}

static char *put_number(char *end, uint64_t number)
{
    char digits[20], *first = digits + sizeof(digits);

    do {
        *--first = (char)('0' + number % 10);
    } while (number /= 10);
    return mempcpy(end, first, (size_t)(digits + sizeof(digits) - first));
}

static char *put_range(char *end, const struct number_range *range)
{
    end = put_number(stpcpy(end, "["), range->first);
    end = put_number(stpcpy(end, ","), range->last);
    end = put_number(stpcpy(end, ","), range->count);
    return stpcpy(end, "]");
}

static char *put_value(char *end, const struct member *member, const struct row_numbers *numbers)
{
    const void *field = (const char *)numbers + member->offset;

    if (member->type == RANGE)
        return put_range(end, field);
    if (member->type == KIND)
        return stpcpy(stpcpy(stpcpy(end, "\""), row_kind_names[numbers->row.kind]), "\"");
    if (member->type == FLAG)
        return stpcpy(end, *(const bool *)field ? "true" : "false");
    return put_number(end, member->type == UNSIGNED_64 ? *(const uint64_t *)field
                                                       : *(const uint32_t *)field);
}

char *row_numbers_format(const struct row_numbers *numbers, char text[ROW_NUMBERS_SIZE])
{
    char *end = text;

    for (const struct member *member = members; member < members_end; member++) {
        if (!is_left_out(member, numbers))
            end = put_value(mempcpy(end, member->prefix, member->prefix_length), member, numbers);
    }
    end = stpcpy(end, PREFIX("counts") "[");
    for (size_t i = 0; i < numbers->event_count; i++)
        end = put_number(i ? stpcpy(end, ",") : end, numbers->row.totals.events[i]);
    return stpcpy(end, "]}");
}

struct cursor {
    const char *next, *end;
};

/* These three parse what comes next, and move the cursor past it if it is there. */

static inline bool take_bytes(struct cursor *cursor, const char *bytes, size_t length)
{
    if ((size_t)(cursor->end - cursor->next) < length || memcmp(cursor->next, bytes, length) != 0)
        return false;
    cursor->next += length;
    return true;
}

static inline bool take_text(struct cursor *cursor, const char *text)
{
    return take_bytes(cursor, text, strlen(text));
}

static inline bool take_number(struct cursor *cursor, uint64_t *number)
{
    static const char largest[] = "18446744073709551615";
    const char *first = cursor->next, *next = first;
    uint64_t value = 0;

    for (; next < cursor->end && *next >= '0' && *next <= '9'; next++)
        value = 10 * value + (uint64_t)(*next - '0');
    size_t length = (size_t)(next - first);
    if (length == 0 || length > strlen(largest) ||
        (length == strlen(largest) && memcmp(first, largest, length) > 0))
        return false;
    cursor->next = next;
    *number = value;
    return true;
}

static struct number_range *range_of(const struct member *member, struct row_numbers *numbers)
{
    return (struct number_range *)((char *)numbers + member->offset);
}

static bool take_range(struct cursor *cursor, struct number_range *range)
{
    uint64_t first, last, count;

    if (!take_text(cursor, "[") || !take_number(cursor, &first) || !take_text(cursor, ",") ||
        !take_number(cursor, &last) || !take_text(cursor, ",") || !take_number(cursor, &count))
        return false;
    *range = (struct number_range){ (uint16_t)first, (uint16_t)last, (uint16_t)count };
    return take_text(cursor, "]");
}

static bool take_value(struct cursor *cursor, enum member_type type, uint64_t *value)
{
    if (type == FLAG) {
        *value = take_text(cursor, "true");
        return *value || take_text(cursor, "false");
    }
    if (type != KIND)
        return take_number(cursor, value);
    if (!take_text(cursor, "\""))
        return false;
    for (*value = 0; *value < ROW_KIND_COUNT; ++*value) {
        if (take_text(cursor, row_kind_names[*value]))
            return take_text(cursor, "\"");
    }
    return false;
}

/* A quote inside a text has a backslash in front, so no text holds the first member's prefix. */
static const char *find_first_member(const char *line, const char *end)
{
    for (const char *comma = memchr(line, ',', (size_t)(end - line)); comma;
         comma = memchr(comma + 1, ',', (size_t)(end - comma - 1))) {
        if (take_bytes(&(struct cursor){ comma, end }, members->prefix, members->prefix_length))
            return comma;
    }
    return NULL;
}

const char *row_numbers_parse(const char *line, const char *end, struct row_numbers *numbers)
{
    const char *start = find_first_member(line, end);
    struct cursor cursor = { start, end };

    *numbers = (struct row_numbers){ 0 };
    if (!start)
        return NULL;
        /* Unrolled, each comparison is with a constant, and needs no call. */
#pragma GCC unroll 32
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
        const struct member *member = &members[i];
        uint64_t value;

        if (is_left_out(member, numbers))
            continue;
        bool is_there = take_bytes(&cursor, member->prefix, member->prefix_length);
        if (!is_there && starts_later_members(member))
            break;
        if (!is_there)
            return NULL;
        if (member->type == RANGE) {
            if (!take_range(&cursor, range_of(member, numbers)))
                return NULL;
        } else if (take_value(&cursor, member->type, &value)) {
            set(member, numbers, value);
        } else {
            return NULL;
        }
    }
    if (!take_text(&cursor, PREFIX("counts") "["))
        return NULL;
    for (size_t *count = &numbers->event_count; !take_text(&cursor, "]}"); ++*count) {
        if (*count == EVENT_MAX || (*count && !take_text(&cursor, ",")) ||
            !take_number(&cursor, &numbers->row.totals.events[*count]))
            return NULL;
    }
    return cursor.next == end ? start : NULL;
}

static struct number_range range_from_json(json_object *list)
{
    uint16_t numbers[3] = { 0 };

    for (size_t i = 0; json_get_length(list) == ARRAY_LENGTH(numbers) && i < ARRAY_LENGTH(numbers);
         i++)
        numbers[i] = (uint16_t)json_object_get_uint64(json_object_array_get_idx(list, i));
    return (struct number_range){ numbers[0], numbers[1], numbers[2] };
}

int row_numbers_from_json(json_object *line, struct row_numbers *numbers)
{
    json_object *counts = json_object_object_get(line, "counts");
    int kind = json_get_choice(line, "kind", row_kind_names);

    *numbers = (struct row_numbers){ .event_count = json_get_length(counts) };
    if (kind < 0 || numbers->event_count > EVENT_MAX)
        return -EBADMSG;
    for (const struct member *member = members; member < members_end; member++) {
        json_object *value = json_object_object_get(line, member->key);

        if (member->type == RANGE)
            *range_of(member, numbers) = range_from_json(value);
        else if (member->type == KIND)
            set(member, numbers, (uint64_t)kind);
        else if (member->type == FLAG)
            set(member, numbers, (uint64_t)json_object_get_boolean(value));
        else
            set(member, numbers, json_object_get_uint64(value));
    }
    for (size_t i = 0; i < numbers->event_count; i++)
        numbers->row.totals.events[i] =
            json_object_get_uint64(json_object_array_get_idx(counts, i));
    return 0;
}
