#include "cli/bench/process/program.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/bench/progress/progress.h"
#include "cli/process/spawn.h"
#include "common/base/array.h"
#include "common/base/bundle.h"
#include "common/base/text.h"

enum { SHOWN_LOG_LINES = 10 };

__asm__(".pushsection .rodata\n"
        "runner_source: .incbin \"cli/bench/runner/main.c\"\n"
        ".incbin \"cli/bench/runner/walks.c\"\n"
        ".byte 0\n"
        ".popsection");
extern const char runner_source[] __attribute__((visibility("hidden")));

struct program_path {
    char text[PATH_MAX];
};

static struct program_path path_of(const struct program *program, const char *name)
{
    struct program_path path;

    snprintf(path.text, sizeof(path.text), "%s/%s", program->folder, name);
    return path;
}

/* Its output goes to the file `log_name`. Returns 0, -ECANCELED if it ran and failed, or another
 * -errno if it could not be started. */
static int run_compiler(const struct program *program, const char *log_name, const char **arguments)
{
    int log = open(path_of(program, log_name).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (log < 0)
        return -errno;
    char *line = text_join(arguments, " ");
    log_debug("running %s", line ?: "");
    free(line);
    pid_t pid = spawn((char *const *)arguments, (int[]){ -1, log, log });
    close(log);
    if (pid < 0)
        return pid;
    return spawn_wait(pid) == 0 ? 0 : -ECANCELED;
}

/* An empty path if the bundle lacks it. */
static struct program_path bundled(const char *name)
{
    struct program_path path;

    if (bundle_find(name, path.text) != 0)
        *path.text = '\0';
    return path;
}

static const struct family_patterns *ask_compiler_for_target(struct program *program)
{
    int result = run_compiler(program, "target.log",
                              (const char *[]){ program->compiler, "-dumpmachine", NULL });
    FILE *answer = fopen(path_of(program, "target.log").text, "re");
    const struct family_patterns *family = NULL;
    char machine[256] = "";
    struct utsname host;

    while (answer && !family && fgets(machine, sizeof(machine), answer))
        family = family_of_machine(machine);
    if (answer)
        fclose(answer);
    machine[strcspn(machine, "\n")] = '\0';
    if (result == 0 && family) {
        program->is_foreign = uname(&host) == 0 && family_of_machine(host.machine) != family;
        return family;
    }
    if (result && result != -ECANCELED)
        report_error("cannot run the compiler %s: %s", program->compiler, strerror(-result));
    else
        report_error("%s is no compiler for x86-64, AArch64 or RV64: -dumpmachine gave '%s'",
                     program->compiler, machine);
    log_hint("install gcc, or name another C compiler with --compiler");
    return NULL;
}

const struct family_patterns *program_target(struct program *program)
{
    struct utsname host;

    program->uses_bundle = !program->compiler && *bundled("runner").text && uname(&host) == 0 &&
                           family_of_machine(host.machine);
    if (program->uses_bundle) {
        program->compiler = "carm's own assembler";
        return family_of_machine(host.machine);
    }
    if (!program->compiler)
        program->compiler = "gcc";
    return ask_compiler_for_target(program);
}

int program_add(struct program *program, char *assembly, const char *title, size_t *index)
{
    struct program_function function = { .assembly = assembly };

    for (*index = 0; assembly && *index < program->count; ++*index) {
        if (strcmp(program->functions[*index].assembly, assembly) == 0) {
            free(assembly);
            return 0;
        }
    }
    text_copy(function.title, sizeof(function.title), title);
    if (assembly && ARRAY_APPEND(program->functions, program->count, function) == 0)
        return 0;
    free(assembly);
    report_error("out of memory");
    return -ENOMEM;
}

int program_add_walk(struct program *program, const char *name, size_t *index)
{
    int result = program_add(program, strdup(name), name, index);

    if (result == 0)
        program->functions[*index].is_walk = true;
    return result;
}

static void print_functions(FILE *file, const struct program_function *functions, size_t count)
{
    fputs("\t.text\n", file);
    for (size_t i = 0; i < count; i++) {
        if (!functions[i].is_rejected && !functions[i].is_walk)
            fprintf(file,
                    "\n/* %s */\n\t.p2align 6\n\t.type kernel_%zu, %%function\nkernel_%zu:\n%s"
                    "\t.size kernel_%zu, . - kernel_%zu\n",
                    functions[i].title, i, i, functions[i].assembly, i, i);
    }
    fputs("\n\t.data\n\t.p2align 3\n\t.globl carm_kernels\ncarm_kernels:\n", file);
    for (size_t i = 0; i < count; i++) {
        if (functions[i].is_rejected)
            fputs("\t.quad 0\n", file);
        else if (functions[i].is_walk)
            fprintf(file, "\t.quad %s\n", functions[i].assembly);
        else
            fprintf(file, "\t.quad kernel_%zu\n", i);
    }
    fputs("\t.section .note.GNU-stack, \"\", %progbits\n", file);
}

/* Without functions, it writes the runner's source. */
static int write_source(const struct program *program, const char *name,
                        const struct program_function *functions, size_t count)
{
    FILE *file = fopen(path_of(program, name).text, "we");

    if (file) {
        if (functions)
            print_functions(file, functions, count);
        else
            fputs(runner_source, file);
        bool failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return 0;
    }
    int error = errno;
    report_error("cannot write %s/%s: %s", program->folder, name, strerror(error));
    log_hint("set TMPDIR to a folder with room");
    return -error;
}

int program_write(const struct program *program)
{
    int result = write_source(program, "kernels.s", program->functions, program->count);

    if (result)
        return result;
    return write_source(program, "runner.c", NULL, 0);
}

static int assemble(const struct program *program, const char *log_name, const char *source_name,
                    const char *object_name)
{
    struct program_path source = path_of(program, source_name),
                        object = path_of(program, object_name);

    if (program->uses_bundle)
        return run_compiler(
            program, log_name,
            (const char *[]){ bundled("as").text, source.text, "-o", object.text, NULL });
    return run_compiler(
        program, log_name,
        (const char *[]){ program->compiler, "-c", source.text, "-o", object.text, NULL });
}

static int copy_bundled_runner(const struct program *program)
{
    int from = open(bundled("runner").text, O_RDONLY | O_CLOEXEC);

    if (from < 0)
        return -errno;
    int to = open(path_of(program, PROGRAM_BINARY).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, INT_MAX);
    int result = sent < 0 ? -errno : 0;
    if (to >= 0)
        close(to);
    close(from);
    return result;
}

/* The bundled runner is compiled already, and takes its kernels from a library beside it. That
 * needs nothing of libc, so the host need not have its development files. */
static int link_with_bundle(const struct program *program)
{
    struct program_path object = path_of(program, "kernels.o"),
                        library = path_of(program, "kernels.so");
    int result = assemble(program, "compiler.log", "kernels.s", "kernels.o");

    if (result)
        return result;
    result = run_compiler(
        program, "compiler.log",
        (const char *[]){ bundled("ld").text, "-shared", object.text, "-o", library.text, NULL });
    if (result)
        return result;
    return copy_bundled_runner(program);
}

/* A static binary runs under a simulator that has none of the target's libraries. */
static int link_with_compiler(const struct program *program)
{
    struct program_path runner = path_of(program, "runner.c"),
                        kernels = path_of(program, "kernels.s");
    struct program_path binary = path_of(program, PROGRAM_BINARY);

    return run_compiler(program, "compiler.log",
                        (const char *[]){ program->compiler, "-std=gnu11", "-O1",
                                          "-falign-loops=32", "-pthread", runner.text, kernels.text,
                                          "-o", binary.text, program->is_foreign ? "-static" : NULL,
                                          NULL });
}

static int link_program(const struct program *program)
{
    return program->uses_bundle ? link_with_bundle(program) : link_with_compiler(program);
}

static int assemble_alone(const struct program *program, const struct program_function *function)
{
    int result = write_source(program, "single.s", function, 1);

    if (result)
        return result;
    return assemble(program, "single.log", "single.s", "single.o");
}

/* Returns how many functions it rejected. If even the clock fails, the instructions are not the
 * cause, and it rejects none. */
static size_t reject_unknown_instructions(struct program *program)
{
    size_t rejected = 0;

    if (assemble_alone(program, &program->functions[0]) != 0)
        return 0;
    for (size_t i = 1; i < program->count && !interrupt_signal(); i++) {
        program->functions[i].is_rejected = assemble_alone(program, &program->functions[i]) != 0;
        rejected += program->functions[i].is_rejected;
    }
    return rejected;
}

static void explain_failure(const struct program *program, int error)
{
    FILE *log = fopen(path_of(program, "compiler.log").text, "re");
    char line[512];

    if (error == -ECANCELED)
        report_error("%s cannot build the benchmark program", program->compiler);
    else
        report_error("%s cannot build the benchmark program: %s", program->compiler,
                     strerror(-error));
    for (int i = 0; log && i < SHOWN_LOG_LINES && fgets(line, sizeof(line), log); i++)
        log_line(LOG_ERRORS, NULL, "  %.*s", (int)strcspn(line, "\n"), line);
    if (log)
        fclose(log);
    if (program->uses_bundle)
        log_hint("check that TMPDIR has room, and unpack carm again; or give a --compiler");
    else
        log_hint("it needs the C library's development files; --keep-artifacts keeps the sources");
}

int program_build(struct program *program)
{
    int result = link_program(program);

    if (result && reject_unknown_instructions(program) > 0) {
        result = program_write(program);
        if (result == 0)
            result = link_program(program);
    }
    if (result && !interrupt_signal())
        explain_failure(program, result);
    return result;
}

void program_free(struct program *program)
{
    for (size_t i = 0; i < program->count; i++)
        free(program->functions[i].assembly);
    free(program->functions);
}
