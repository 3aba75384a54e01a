/* Region markers for carm, in C and C++. There is no library to link: `carm profile` supplies the
 * two functions, and without it the macros do nothing.
 *
 *     CARM_REGION_BEGIN("solve");
 *     solve(grid);
 *     CARM_REGION_END("solve");
 *
 * In C++, CARM_REGION("solve"); begins a region that ends with the enclosing scope.
 *
 * A region holds the work that it hands to other threads, so it can be put around a parallel loop.
 * Regions nest. The name is copied, and may be up to 1,024 bytes long.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CARM_H
#define CARM_H

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) void carm_region_begin(const char *name);
__attribute__((weak, visibility("default"))) void carm_region_end(const char *name);

#ifdef __cplusplus
}
#endif

/* In position-dependent code the linker fixes the address of a missing weak symbol at 0. Reading
 * it from the global offset table leaves the decision to the dynamic loader. */
#if defined(__x86_64__) && !defined(__PIC__)
#define CARM_FIND_(pointer, symbol)                                                                \
    __asm__(".weak " #symbol "\n\t{movq " #symbol "@GOTPCREL(%%rip), %0"                           \
            "|mov %0, QWORD PTR " #symbol "@GOTPCREL[rip]}"                                        \
            : "=r"(pointer))
#elif defined(__aarch64__) && !defined(__PIC__)
#define CARM_FIND_(pointer, symbol)                                                                \
    __asm__(".weak " #symbol "\n\tadrp %0, :got:" #symbol "\n\tldr %0, [%0, :got_lo12:" #symbol    \
            "]"                                                                                    \
            : "=r"(pointer))
#else
#define CARM_FIND_(pointer, symbol) ((pointer) = (symbol))
#endif

#define CARM_CALL_(symbol, name)                                                                   \
    do {                                                                                           \
        void (*carm_function_)(const char *);                                                      \
        CARM_FIND_(carm_function_, symbol);                                                        \
        if (carm_function_)                                                                        \
            carm_function_(name);                                                                  \
    } while (0)

#define CARM_REGION_BEGIN(name) CARM_CALL_(carm_region_begin, name)
#define CARM_REGION_END(name) CARM_CALL_(carm_region_end, name)

#ifdef __cplusplus
/* A region for as long as the object lives. Its name may be a temporary. */
class carm_region
{
  public:
    explicit carm_region(const char *name)
    {
        void (*begin)(const char *);
        unsigned length = 0;

        CARM_FIND_(begin, carm_region_begin);
        for (; begin && name && name[length] && length + 1 < sizeof(name_); length++)
            name_[length] = name[length];
        name_[length] = '\0';
        if (begin)
            begin(name_);
    }

    ~carm_region()
    {
        CARM_REGION_END(name_);
    }

  private:
    carm_region(const carm_region &);
    carm_region &operator=(const carm_region &);

    char name_[1026]; /* one byte past the limit, so that carm reports a longer name */
};

#define CARM_JOIN_(a, b) a##b
#define CARM_GUARD_(line) CARM_JOIN_(carm_region_at_, line)
#define CARM_REGION(name) const carm_region CARM_GUARD_(__LINE__)(name)
#endif

#endif
