#include "preload/engine/x86_64/host.h"

#include <cpuid.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "preload/engine/x86_64/entry.h"

static bool started_without_seccomp;

uint64_t dbi_xsave_mask;
_Atomic uintptr_t dbi_clone_returns[CLONE_STUB_COUNT];

/* x87, SSE, AVX, AVX-512 and APX. Our code and libc's leave the rest alone, AMX's tiles among it,
 * so the area stays small whatever the CPU has. */
static int choose_xsave_mask(void)
{
    const uint32_t changed_by_compiled_code = 0xe7 | 1U << 19;
    unsigned eax, ebx, ecx, edx;

    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return -ENOSYS;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    dbi_xsave_mask = eax & changed_by_compiled_code;
    return 0;
}

static long seccomp_mode(void)
{
    return KERNEL_CALL(SYS_prctl, PR_GET_SECCOMP);
}

int host_prepare(void)
{
    started_without_seccomp = seccomp_mode() == SECCOMP_MODE_DISABLED;
    return choose_xsave_mask();
}

/* rdsspq, which does nothing where there is no shadow stack. */
bool host_has_shadow_stack(void)
{
    uint64_t pointer = 0;

    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
    return pointer != 0;
}

bool host_has_new_seccomp_filter(void)
{
    return started_without_seccomp && seccomp_mode() != SECCOMP_MODE_DISABLED;
}
