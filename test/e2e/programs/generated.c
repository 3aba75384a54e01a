/* Code that is generated, rewritten and replaced while the program runs. x86-64 only. */
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "scenario.h"

enum { PAGE = 4096, ALL_RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC };
typedef int kernel(long turns);

struct code {
    uint8_t bytes[256];
    size_t size;
};

#define APPEND(code, text)                                                                         \
    (memcpy((code).bytes + (code).size, text, sizeof(text) - 1), (code).size += sizeof(text) - 1)

/* `adds` FLOPs in each turn of a loop. It returns that number, and always starts in the same way.
 */
static struct code make_kernel(int adds)
{
    struct code code = { .size = 0 };

    APPEND(code, "\x66\x0f\x57\xc0\xeb\x00"); /* xorpd %xmm0, %xmm0; jmp 1f; 1: */
    size_t loop = code.size;
    for (int i = 0; i < adds; i++)
        APPEND(code, "\xf2\x0f\x58\xc0"); /* addsd %xmm0, %xmm0 */
    APPEND(code, "\x48\xff\xcf\x75\x00"); /* dec %rdi; jnz 1b */
    code.bytes[code.size - 1] = (uint8_t)(loop - code.size);
    APPEND(code, "\xb8\x00\x00\x00\x00\xc3"); /* mov $adds, %eax; ret */
    code.bytes[code.size - 5] = (uint8_t)adds;
    return code;
}

static uint8_t *map(void *address, int rights, int flags, int fd)
{
    uint8_t *page = mmap(address, PAGE, rights, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

    CHECK(page != MAP_FAILED);
    return page;
}

static uint8_t *runs_at, *written_at;

static void write_in_place(const struct code *code)
{
    memcpy(written_at, code->bytes, code->size);
}

static void write_as_debugger(const struct code *code)
{
    int fd = open("/proc/self/mem", O_WRONLY);

    if (pwrite(fd, code->bytes, code->size, (off_t)runs_at) != (ssize_t)code->size)
        exit(77);
    close(fd);
}

static void replace_mapping(const struct code *code)
{
    written_at = map(runs_at, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, -1);
    write_in_place(code);
    CHECK(mprotect(runs_at, PAGE, PROT_READ | PROT_EXEC) == 0);
}

/* Each region has 1,000 turns of 1 + 2 + ... + 10 FLOPs. */
static void rewrite_and_run(void (*write_code)(const struct code *))
{
    for (int adds = 1; adds <= 10; adds++) {
        const struct code code = make_kernel(adds);

        write_code(&code);
        begin("between");
        CHECK(((kernel *)runs_at)(1000) == adds);
        end("between");
    }
    begin("inside");
    for (int adds = 1; adds <= 10; adds++) {
        const struct code code = make_kernel(adds);

        write_code(&code);
        CHECK(((kernel *)runs_at)(1000) == adds);
    }
    end("inside");
}

SCENARIO(writable)
{
    runs_at = written_at = map(NULL, ALL_RIGHTS, MAP_PRIVATE, -1);
    rewrite_and_run(write_in_place);
}

/* Two views of one file, side by side as the parts of a library are. */
SCENARIO(two_views)
{
    FILE *file = tmpfile();
    uint8_t *views = mmap(NULL, 2L * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(file && ftruncate(fileno(file), PAGE) == 0);
    written_at = map(views, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fileno(file));
    runs_at = map(views + PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fileno(file));
    rewrite_and_run(write_in_place);
}

SCENARIO(as_debugger)
{
    runs_at = map(NULL, PROT_READ | PROT_EXEC, MAP_PRIVATE, -1);
    rewrite_and_run(write_as_debugger);
}

SCENARIO(replaced)
{
    runs_at = map(NULL, PROT_NONE, MAP_PRIVATE, -1);
    rewrite_and_run(replace_mapping);
}

static void *end_the_wait(void *operand)
{
    sleep_ms(20);
    *(volatile uint8_t *)operand = 1;
    return NULL;
}

SCENARIO(changes_itself)
{
    struct code patching = { .size = 0 }, waiting = { .size = 0 };
    uint8_t *page = map(NULL, ALL_RIGHTS, MAP_PRIVATE, -1);
    pthread_t thread;

    /* mov %dil, 1f + 1(%rip); 1: mov $0, %eax; adc $0, %eax; ret, entered with the carry set */
    APPEND(patching, "\xf9\x40\x88\x3d\x01\x00\x00\x00\xb8\x00\x00\x00\x00\x83\xd0\x00\xc3");
    /* 1: mov $0, %eax; test %eax, %eax; jz 1b; ret */
    APPEND(waiting, "\xb8\x00\x00\x00\x00\x85\xc0\x74\xf7\xc3");
    memcpy(page, patching.bytes, patching.size);
    /* It ends with its page, and the next may not be mapped. */
    uint8_t *at_end = memcpy(page + PAGE - waiting.size, waiting.bytes, waiting.size);
    begin("a");
    CHECK(pthread_create(&thread, NULL, end_the_wait, at_end + 1) == 0);
    CHECK(((kernel *)at_end)(0) == 1);
    pthread_join(thread, NULL);
    for (long value = 0; value < number; value++)
        CHECK(((kernel *)page)(value % 200) == value % 200 + 1);
    work(1000);
    end("a");
    measure("after", 1000);
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* Each store ends a fragment, whose comparison borrows the two registers that count the turns. */
SCENARIO(interrupted)
{
    const struct itimerval often = { { 0, 100 }, { 0, 100 } };
    struct code code = { .size = 0 };

    APPEND(code, "\x48\x89\xf8\x48\x89\xf9");     /* mov %rdi, %rax; mov %rdi, %rcx */
    APPEND(code, "\xf2\x0f\x58\xc0\x48\xff\xc8"); /* 1: addsd %xmm0, %xmm0; dec %rax */
    APPEND(code, "\x48\x89\x44\x24\xf8");         /* mov %rax, -8(%rsp) */
    APPEND(code, "\x48\xff\xc9");                 /* dec %rcx */
    APPEND(code, "\x48\x89\x4c\x24\xf8\x75\xea"); /* mov %rcx, -8(%rsp); jnz 1b */
    APPEND(code, "\xc3");
    kernel *run = memcpy(map(NULL, ALL_RIGHTS, MAP_PRIVATE, -1), code.bytes, code.size);
    signal(SIGALRM, do_nothing);
    CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
    begin("a");
    CHECK(run(number) == 0);
    end("a");
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL) == 0);
}

/* GDB's JIT interface. The program is linked to export it. */
struct gdb_entry {
    struct gdb_entry *next, *previous;
    const void *image;
    uint64_t image_size;
};

struct {
    uint32_t version, action;
    struct gdb_entry *relevant, *first;
} __jit_debug_descriptor = { .version = 1 }; /* NOLINT(bugprone-reserved-identifier) */

#define MANGLED "_ZN6module5threeB2v1E5ArrayIdE"

static void announce_to_gdb(const uint8_t *code, size_t size)
{
    static struct image {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        Elf64_Sym symbol;
        char names[64];
    } image = { .header = { .e_ident = ELFMAG, .e_type = ET_REL, .e_shnum = 4 },
                .names = "\0" MANGLED };
    static struct gdb_entry entry = { .image = &image, .image_size = sizeof(image) };

    image.header.e_shoff = offsetof(struct image, sections);
    image.sections[1].sh_addr = (uintptr_t)code - 16;
    image.sections[2] = (Elf64_Shdr){ .sh_type = SHT_SYMTAB,
                                      .sh_offset = offsetof(struct image, symbol),
                                      .sh_size = sizeof(image.symbol),
                                      .sh_link = 3 };
    image.sections[3].sh_offset = offsetof(struct image, names);
    image.sections[3].sh_size = sizeof(image.names);
    image.symbol = (Elf64_Sym){ 1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 16, size };
    __jit_debug_descriptor.first = &entry;
}

/* A compiler maps its jitdump before it runs any code, which is how a profiler learns of it. */
static int open_jitdump(void)
{
    const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
    char path[32];

    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(write(fd, header, sizeof(header)) > 0);
    map(NULL, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd);
    return fd;
}

static void announce_in_jitdump(int fd, const uint8_t *code, size_t size)
{
    const struct {
        uint32_t kind, size;
        uint64_t time, process_and_thread, address, code_address, code_size, index;
        char name[8];
    } load = { .size = (uint32_t)(sizeof(load) + size),
               .code_address = (uintptr_t)code,
               .code_size = size,
               .name = "two" };

    CHECK(write(fd, &load, sizeof(load)) > 0 && write(fd, code, size) > 0);
}

/* Kernels of 1 to 4 FLOPs a turn, and then one of 5 in the place of the first. */
SCENARIO(named)
{
    uint8_t *page = map(NULL, ALL_RIGHTS, MAP_PRIVATE, -1);
    int jitdump = open_jitdump();
    char map_path[32];

    snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
    FILE *perf_map = fopen(map_path, "w");
    CHECK(perf_map);
    for (int adds = 1; adds <= 5; adds++) {
        const struct code code = make_kernel(adds);
        uint8_t *place = memcpy(page + 512L * ((adds - 1) % 4), code.bytes, code.size);

        if (adds == 1 || adds == 5)
            fprintf(perf_map, "not a line\n%lx %zx %s\n", (uintptr_t)place, code.size,
                    adds == 1 ? "one/1" : "five and more");
        fflush(perf_map);
        if (adds == 2)
            announce_in_jitdump(jitdump, place, code.size);
        if (adds == 3)
            announce_to_gdb(place, code.size);
        CHECK(((kernel *)place)(number / adds) == adds);
    }
    unlink(map_path);
}
