/* The calls with which compiled code starts OpenMP teams and makes tasks, in GNU's interface and in
 * LLVM's, which is also Intel's. Outside regions they pass through. */
#include <stdarg.h>
#include <sys/param.h>

#include "preload/hooks/forward.h"
#include "preload/hooks/hooks.h"
#include "preload/regions/teams.h"

/* These take the code and its data first, and return when the team has finished. */
#define GNU_TEAMS(each)                                                                            \
    each(GOMP_parallel) each(GOMP_parallel_reductions) each(GOMP_parallel_sections)                \
        each(GOMP_teams_reg) each(GOMP_parallel_loop_static) each(GOMP_parallel_loop_dynamic)      \
            each(GOMP_parallel_loop_guided) each(GOMP_parallel_loop_runtime)                       \
                each(GOMP_parallel_loop_nonmonotonic_dynamic)                                      \
                    each(GOMP_parallel_loop_nonmonotonic_guided)                                   \
                        each(GOMP_parallel_loop_nonmonotonic_runtime)                              \
                            each(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

/* GCC before 4.9 uses these, which return at once. */
#define GNU_TEAM_STARTS(each)                                                                      \
    each(GOMP_parallel_start) each(GOMP_parallel_sections_start)                                   \
        each(GOMP_parallel_loop_static_start) each(GOMP_parallel_loop_dynamic_start)               \
            each(GOMP_parallel_loop_guided_start) each(GOMP_parallel_loop_runtime_start)

#define GNU_TASKS(each) each(GOMP_task) each(GOMP_taskloop) each(GOMP_taskloop_ull)

#define LLVM_TEAMS(each) each(__kmpc_fork_call) each(__kmpc_fork_teams)

/* These take the code as their sixth argument. */
#define LLVM_TASKS(each) each(__kmpc_omp_task_alloc) each(__kmpc_omp_target_task_alloc)

#define GNU_FUNCTIONS(each) GNU_TEAMS(each) GNU_TEAM_STARTS(each) GNU_TASKS(each)
#define LLVM_FUNCTIONS(each) LLVM_TEAMS(each) LLVM_TASKS(each)

#define AS_INDEX(name) INDEX_OF_##name,
#define AS_NAME(name) #name,

enum { GNU_FUNCTIONS(AS_INDEX) };
enum { LLVM_FUNCTIONS(AS_INDEX) };

static struct forwards gnu = {
    .names = (const char *const[]){ GNU_FUNCTIONS(AS_NAME) NULL },
    .prefixes = (const char *const[]){ "GOMP_", "omp_", NULL },
};

static struct forwards llvm = {
    .names = (const char *const[]){ LLVM_FUNCTIONS(AS_NAME) NULL },
    .prefixes = (const char *const[]){ "__kmpc_", "omp_", NULL },
};

EARLY_CONSTRUCTOR static void find_runtimes(void)
{
    forwards_prepare(&gnu);
    forwards_prepare(&llvm);
}

struct gnu_team {
    word reductions; /* GOMP_parallel_reductions reads them from the start of the data */
    void (*code)(void *);
    void *data;
    struct team team;
};

static void run_gnu_share(void *data)
{
    const struct gnu_team *gnu_team = data;
    struct earlier_work earlier;

    team_join(&gnu_team->team, &earlier);
    gnu_team->code(gnu_team->data);
    team_leave(&earlier);
}

#define DEFINE_GNU_TEAM(name)                                                                      \
    WORD_HOOK name(WORD_PARAMETERS)                                                                \
    {                                                                                              \
        word_function *next = forwards_find(&gnu, INDEX_OF_##name, (void *)w0);                    \
        struct gnu_team team = { .code = (void (*)(void *))w0, .data = (void *)w1 };               \
        if (!team_prepare(&team.team))                                                             \
            return without_tail_call(next(w0, w1, WORDS_FROM_2));                                  \
        if (INDEX_OF_##name == INDEX_OF_GOMP_parallel_reductions)                                  \
            team.reductions = *(const word *)w1;                                                   \
        return without_tail_call(next((word)run_gnu_share, (word)&team, WORDS_FROM_2));            \
    }

#define DEFINE_GNU_WRAPPING(name, kind)                                                            \
    WORD_HOOK name(WORD_PARAMETERS)                                                                \
    {                                                                                              \
        word_function *next = forwards_find(&gnu, INDEX_OF_##name, (void *)w0);                    \
        return without_tail_call(                                                                  \
            next((word)team_wrap((outlined_code *)w0, kind), w1, WORDS_FROM_2));                   \
    }
#define DEFINE_GNU_TEAM_START(name) DEFINE_GNU_WRAPPING(name, OUTLINED_TEAM)
#define DEFINE_GNU_TASK(name) DEFINE_GNU_WRAPPING(name, OUTLINED_TASK)

#define DEFINE_LLVM_TASK(name)                                                                     \
    WORD_HOOK name(WORD_PARAMETERS)                                                                \
    {                                                                                              \
        word_function *next = forwards_find(&llvm, INDEX_OF_##name, (void *)w5);                   \
        w5 = (word)team_wrap((outlined_code *)w5, OUTLINED_TASK);                                  \
        return without_tail_call(next(w0, w1, WORDS_FROM_2));                                      \
    }

GNU_TEAMS(DEFINE_GNU_TEAM)
GNU_TEAM_STARTS(DEFINE_GNU_TEAM_START)
GNU_TASKS(DEFINE_GNU_TASK)
LLVM_TASKS(DEFINE_LLVM_TASK)

#if ARCH_FORWARDS_CALLS

/* The outlined code takes two numbers of its thread, and then one word for each shared variable. */
enum { FORK_WORDS = 3, THREAD_WORDS = 2, REGISTER_WORDS = 8 };

struct llvm_team {
    void *code;
    const word *shared;
    size_t shared_count;
    struct team team;
};

static void run_llvm_share(word global_number, word number_in_team, const struct llvm_team *team)
{
    size_t count = THREAD_WORDS + team->shared_count;
    word *words = __builtin_alloca(MAX(count, REGISTER_WORDS) * sizeof(word));
    const volatile word *shared = team->shared; /* a call to memcpy would be counted */
    struct earlier_work earlier;

    words[0] = global_number;
    words[1] = number_in_team;
    for (size_t i = 0; i < team->shared_count; i++)
        words[THREAD_WORDS + i] = shared[i];
    team_join(&team->team, &earlier);
    arch_call_with_words(team->code, words, count);
    team_leave(&earlier);
}

static void fork_llvm_team(size_t index, void *place, int32_t count, void *code, va_list shared)
{
    void (*next)(void *, int32_t, void *, ...) = forwards_find(&llvm, index, code);
    size_t shared_count = (size_t)MAX(count, 0);
    word *words = __builtin_alloca(MAX(FORK_WORDS + shared_count, REGISTER_WORDS) * sizeof(word));
    struct llvm_team team = { .code = code, .shared = words + FORK_WORDS, shared_count };

    words[0] = (word)place;
    words[1] = shared_count;
    words[2] = (word)code;
    for (size_t i = 0; i < shared_count; i++)
        words[FORK_WORDS + i] = va_arg(shared, word);
    if (team_prepare(&team.team))
        next(place, 1, run_llvm_share, &team);
    else
        arch_call_with_words(next, words, FORK_WORDS + shared_count);
}

#define DEFINE_LLVM_TEAM(name)                                                                     \
    HOOK void name(void *place, int32_t count, void *code, ...)                                    \
    {                                                                                              \
        va_list shared;                                                                            \
        va_start(shared, code);                                                                    \
        fork_llvm_team(INDEX_OF_##name, place, count, code, shared);                               \
        va_end(shared);                                                                            \
    }

LLVM_TEAMS(DEFINE_LLVM_TEAM)

#endif
