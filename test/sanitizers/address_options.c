/* A library that the sanitized runtime is linked with. The sender does not get ASAN_OPTIONS,
 * and the runtime exports nothing but its hooks. */

/* Signals are the program's and the engine's. ASan's library comes after libc in the program, which
 * so keeps its own malloc; in the sender it comes first. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): ASan calls this. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "log_path=" REPORT_FILE ":verify_asan_link_order=0:detect_leaks=0:handle_segv=0:"
           "handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:disable_coredump=0";
}
