/* Region markers for carm, in C and C++. There is no library to link: `carm profile` supplies the
 * two functions, and without it the macros do nothing.
 *
 *     CARM_REGION_BEGIN("solve");
 *     solve(grid);
 *     CARM_REGION_END("solve");
 *
 * A region measures the thread that calls it, so mark a parallel loop from inside its parallel
 * block. Regions nest. The name is copied, and may be up to 1,024 bytes long.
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

#endif
