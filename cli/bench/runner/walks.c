/* The kernels that need no particular instruction, and so are C. carm holds this source and
 * compiles it as the rest of main.c. Each is called as a generated kernel is, and does `blocks`
 * operations in each of its `passes`. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_SIZE = 64, UNROLLED = 4 };

struct linked_line {
    _Alignas(LINE_SIZE) const struct linked_line *next;
};

/* Where the walks over one region have got to. A walk of a region that exceeds the caches goes on
 * from there, so it meets no line that the last trial left in them. */
struct walk_state {
    uint64_t position, first_line;
};

/* A region is its lines, then their numbers in a random order, then its state. These are the three
 * streams. */
#define KERNEL(name)                                                                               \
    uint64_t name(__attribute__((unused)) struct linked_line *lines,                               \
                  __attribute__((unused)) uint32_t *order,                                         \
                  __attribute__((unused)) struct walk_state *state, uint64_t blocks,               \
                  uint64_t passes, __attribute__((unused)) const uint64_t *operand)

static uint64_t count_lines(const struct linked_line *lines, const uint32_t *order)
{
    return (uint64_t)((const char *)order - (const char *)lines) / LINE_SIZE;
}

static inline uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}

/* Makes the order, and links the `blocks` lines in it into one circle. */
KERNEL(carm_link_lines)
{
    uint64_t seed = 0x9e3779b97f4a7c15;

    for (uint64_t i = 0; i < blocks; i++) {
        uint64_t other = (next_random(&seed) >> 32) * (i + 1) >> 32;

        order[i] = other < i ? order[other] : 0;
        order[other] = (uint32_t)i;
    }
    for (uint64_t i = 0; i < blocks; i++)
        lines[order[i]].next = &lines[order[i + 1 < blocks ? i + 1 : 0]];
    *state = (struct walk_state){ 0 };
    return passes;
}

KERNEL(carm_chase)
{
    const struct linked_line *line = &lines[order[state->position]];

    for (uint64_t left = blocks * passes; left > 0; left--)
        line = line->next;
    state->position = (state->position + blocks * passes) % count_lines(lines, order);
    return (uintptr_t)line;
}

static inline void load(const volatile struct linked_line *line)
{
    (void)line->next;
}

/* `blocks` is a multiple of UNROLLED, and divides the number of lines. */
KERNEL(carm_load_at_random)
{
    const uint32_t *next = order + state->position, *last = order + count_lines(lines, order);

    for (; passes > 0; passes--) {
        for (const uint32_t *end = next + blocks; next < end; next += UNROLLED) {
            load(&lines[next[0]]);
            load(&lines[next[1]]);
            load(&lines[next[2]]);
            load(&lines[next[3]]);
        }
        if (next == last)
            next = order;
    }
    state->position = (uint64_t)(next - order);
    return 0;
}

/* A pass loads every `*operand`th line, by one instruction, as prefetchers know it from programs.
 * The next starts far from it, because a miss may also fetch the neighbouring line. */
KERNEL(carm_load_with_stride)
{
    const uint64_t stride = *operand, shift = stride * 4 / 9;
    uint64_t first = state->first_line % stride;

    for (; passes > 0; passes--) {
        const struct linked_line *line = lines + first;

        for (uint64_t left = blocks; left > 0; left--, line += stride)
            load(line);
        first += first + shift < stride ? shift : shift - stride;
    }
    state->first_line = first;
    return 0;
}

/* A block is a branch on a random bit of those that `*operand` lets through. */
KERNEL(carm_branch_on_bits)
{
    static uint64_t seed = 0x9e3779b97f4a7c15;

    for (; passes > 0; passes--) {
        uint64_t bits = next_random(&seed) & *operand;

        for (uint64_t left = blocks; left > 0; left--, bits >>= 1) {
            if (bits & 1)
                __asm__ volatile("nop"); /* keeps it a branch */
        }
    }
    return 0;
}

/* The last two kernels are for a team of two. Some CPUs move lines in pairs, or have longer ones.
 */
static struct {
    _Alignas(4 * LINE_SIZE) atomic_uint_fast64_t turn;
    _Alignas(4 * LINE_SIZE) volatile uint64_t counters[2];
    _Alignas(4 * LINE_SIZE) atomic_uint arrivals;
} shared;

static unsigned take_role(void)
{
    return atomic_fetch_add(&shared.arrivals, 1) % 2;
}

/* A block moves the line there and back. */
KERNEL(carm_pass_line)
{
    const unsigned role = take_role();

    for (uint64_t left = blocks * passes; left > 0; left--) {
        while (atomic_load_explicit(&shared.turn, memory_order_relaxed) != role)
            continue;
        atomic_store_explicit(&shared.turn, !role, memory_order_relaxed);
    }
    return 0;
}

KERNEL(carm_count_in_shared_line)
{
    volatile uint64_t *counter = &shared.counters[take_role()];

    for (uint64_t left = blocks * passes; left > 0; left--)
        ++*counter;
    return 0;
}
