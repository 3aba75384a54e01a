#include "preload/code/generated.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "common/measurement/site.h"
#include "preload/base/guest.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/code/dynamic.h"
#include "preload/code/modules.h"

enum { FUNCTION_CAPACITY = 1 << 17, NAMES_SIZE = 8 << 20, NAME_SIZE = 512, DESCRIPTORS_MAX = 4 };

/* Each source only grows, and is read on from where it was left. */
static struct announced {
    size_t function_count, names_size;
    uint64_t map_offset, dump_offset;
    struct gdb_entry {
        uintptr_t next, previous, image;
        uint64_t image_size;
    } newest_entries[DESCRIPTORS_MAX];
    char text[1 << 16];
    struct generated_function functions[FUNCTION_CAPACITY];
    char names[NAMES_SIZE];
} * announced;

static _Atomic uintptr_t descriptors[DESCRIPTORS_MAX];

static void add_function(uintptr_t start, uint64_t size, const char *name, size_t length)
{
    size_t room = sizeof(GENERATED_PREFIX) + MIN(length, NAME_SIZE);
    char *path = announced->names + announced->names_size;

    if (size == 0 || size > UINT32_MAX || length == 0 ||
        announced->function_count == FUNCTION_CAPACITY || announced->names_size + room > NAMES_SIZE)
        return;
    memcpy(stpcpy(path, GENERATED_PREFIX), name, MIN(length, NAME_SIZE));
    announced->names_size += room;
    announced->functions[announced->function_count] =
        (struct generated_function){ start, start + size, path, announced->function_count + 1 };
    announced->function_count++;
}

int generated_read(void *copy, uintptr_t address, size_t size)
{
    const struct iovec to = { copy, size }, from = { (void *)address, size };
    long copied = KERNEL_CALL(SYS_process_vm_readv, KERNEL_CALL(SYS_getpid), &to, 1, &from, 1, 0);

    if (copied < 0)
        return (int)copied;
    return (size_t)copied == size ? 0 : -EFAULT;
}

/* Anyone can make a file in /tmp. Returns a descriptor or -errno. */
static int open_own_file(const char *path, uint64_t *size)
{
    int fd = kernel_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return fd;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == (uid_t)KERNEL_CALL(SYS_geteuid)) {
        *size = (uint64_t)status.st_size;
        return fd;
    }
    kernel_close(fd);
    return -EPERM;
}

/* A line reads: START SIZE name, in hexadecimal. */
static void read_map_line(const char *line)
{
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16);
    uint64_t size = strtoull(rest, &rest, 16);

    rest += strspn(rest, " \t");
    add_function(start, size, rest, strlen(rest));
}

static void read_perf_map(void)
{
    char path[32], *text = announced->text;
    uint64_t size;

    snprintf(path, sizeof(path), "/tmp/perf-%ld.map", KERNEL_CALL(SYS_getpid));
    int fd = open_own_file(path, &size);
    while (fd >= 0 && announced->map_offset < size) {
        long length =
            KERNEL_CALL(SYS_pread64, fd, text, sizeof(announced->text), announced->map_offset);
        char *line = text;

        for (char *end; length > 0 && (end = memchr(line, '\n', (size_t)(text + length - line)));
             line = end + 1) {
            *end = '\0';
            read_map_line(line);
        }
        if (line == text && length != sizeof(announced->text))
            break;
        announced->map_offset += (uint64_t)(line == text ? length : line - text);
    }
    if (fd >= 0)
        kernel_close(fd);
}

enum { DUMP_MAGIC = 0x4a695444, DUMP_LOAD = 0, DUMP_MOVE = 1 };

struct dump_record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t process, thread;
    uint64_t address;
    union {
        struct {
            uint64_t code_address, code_size, index;
            char name[NAME_SIZE];
        } load;
        struct {
            uint64_t old_address, new_address, code_size;
        } move;
    };
};

static const struct generated_function *find_function(uintptr_t pc)
{
    for (size_t i = announced->function_count; i-- > 0;) {
        if (announced->functions[i].start <= pc && pc < announced->functions[i].end)
            return &announced->functions[i];
    }
    return NULL;
}

static void read_dump_record(const struct dump_record *record)
{
    if (record->kind == DUMP_LOAD && record->size > offsetof(struct dump_record, load.name))
        add_function(record->load.code_address, record->load.code_size, record->load.name,
                     strnlen(record->load.name, NAME_SIZE));
    const struct generated_function *moved =
        record->kind == DUMP_MOVE ? find_function(record->move.old_address) : NULL;
    if (moved)
        add_function(record->move.new_address, record->move.code_size,
                     moved->path + strlen(GENERATED_PREFIX),
                     strlen(moved->path) - strlen(GENERATED_PREFIX));
}

static void read_jitdump(void)
{
    const char *path = modules_find_jitdump();
    uint32_t header[3] = { 0 }; /* its magic, its version and its size */
    uint64_t size;
    int fd = path ? open_own_file(path, &size) : -ENOENT;

    if (fd < 0)
        return;
    if (announced->dump_offset == 0 &&
        KERNEL_CALL(SYS_pread64, fd, header, sizeof(header), 0) > 0 && header[0] == DUMP_MAGIC)
        announced->dump_offset = header[2];
    while (announced->dump_offset > 0 && announced->dump_offset < size) {
        struct dump_record record = { 0 };

        KERNEL_CALL(SYS_pread64, fd, &record, sizeof(record), announced->dump_offset);
        if (record.size < offsetof(struct dump_record, process) ||
            record.size > size - announced->dump_offset)
            break;
        read_dump_record(&record);
        announced->dump_offset += record.size;
    }
    kernel_close(fd);
}

static int read_from_image(const struct gdb_entry *entry, uint64_t offset, void *copy, size_t size)
{
    if (offset > entry->image_size || size > entry->image_size - offset)
        return -ERANGE;
    return generated_read(copy, entry->image + offset, size);
}

static int read_section(const struct gdb_entry *entry, const ElfW(Ehdr) * header, size_t index,
                        ElfW(Shdr) * section)
{
    if (index >= header->e_shnum)
        return -ERANGE;
    return read_from_image(entry, header->e_shoff + index * sizeof(*section), section,
                           sizeof(*section));
}

/* In a relocatable image, the compiler has given each section the address where it runs. */
static void read_symbols(const struct gdb_entry *entry, const ElfW(Ehdr) * header,
                         const ElfW(Shdr) * table)
{
    ElfW(Shdr) names = { 0 }, section = { 0 };
    ElfW(Sym) symbol = { 0 };

    if (read_section(entry, header, table->sh_link, &names) != 0)
        return;
    for (uint64_t offset = 0; offset < table->sh_size; offset += sizeof(symbol)) {
        if (read_from_image(entry, table->sh_offset + offset, &symbol, sizeof(symbol)) != 0)
            return;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_name >= names.sh_size ||
            read_section(entry, header, symbol.st_shndx, &section) != 0)
            continue;
        size_t room = MIN(names.sh_size - symbol.st_name, NAME_SIZE);
        if (read_from_image(entry, names.sh_offset + symbol.st_name, announced->text, room) == 0)
            add_function(symbol.st_value + (header->e_type == ET_REL ? section.sh_addr : 0),
                         symbol.st_size, announced->text, strnlen(announced->text, room));
    }
}

static void read_image(const struct gdb_entry *entry)
{
    ElfW(Ehdr) header = { 0 };
    ElfW(Shdr) section = { 0 };

    if (read_from_image(entry, 0, &header, sizeof(header)) != 0 ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (size_t i = 0; read_section(entry, &header, i, &section) == 0; i++) {
        if (section.sh_type == SHT_SYMTAB)
            read_symbols(entry, &header, &section);
    }
}

/* New entries are put first. The compiler may be changing the list, so each step can fail. */
static void read_gdb_entries(uintptr_t descriptor, struct gdb_entry *newest)
{
    struct {
        uint32_t version, action;
        uintptr_t relevant, first;
    } list = { 0 };
    struct gdb_entry entry = { 0 }, oldest_new = { 0 };
    size_t count = 0;

    if (generated_read(&list, descriptor, sizeof(list)) != 0)
        return;
    for (uintptr_t at = list.first; at && count < FUNCTION_CAPACITY; at = entry.next, count++) {
        if (generated_read(&entry, at, sizeof(entry)) != 0 ||
            (entry.image == newest->image && entry.image_size == newest->image_size))
            break;
        oldest_new = entry;
    }
    for (entry = oldest_new; count-- > 0;) {
        read_image(&entry);
        *newest = entry;
        if (count > 0 && generated_read(&entry, entry.previous, sizeof(entry)) != 0)
            return;
    }
}

static int find_descriptor(struct dl_phdr_info *info, UNUSED size_t size, void *is_first)
{
    static _Atomic unsigned long long loads_seen;

    if (*(bool *)is_first && atomic_exchange(&loads_seen, info->dlpi_adds) == info->dlpi_adds)
        return 1;
    *(bool *)is_first = false;
    struct dynamic_tables tables =
        dynamic_tables_of(info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
    uintptr_t address = dynamic_address_of(&tables, "__jit_debug_descriptor");
    for (size_t i = 0; address && i < DESCRIPTORS_MAX; i++) {
        uintptr_t known = 0;

        if (atomic_compare_exchange_strong(&descriptors[i], &known, address) || known == address)
            break;
    }
    return 0;
}

void generated_find_compilers(void)
{
    dl_iterate_phdr(find_descriptor, &(bool){ true });
}

int generated_function_at(uintptr_t pc, struct generated_function *function)
{
    if (!announced && !process_is_sandboxed)
        announced = memory_reserve(NULL, sizeof(*announced));
    if (!announced || process_is_sandboxed)
        return -ENOENT;
    read_perf_map();
    read_jitdump();
    for (size_t i = 0; i < DESCRIPTORS_MAX && descriptors[i]; i++)
        read_gdb_entries(descriptors[i], &announced->newest_entries[i]);
    const struct generated_function *found = find_function(pc);
    if (!found)
        return -ENOENT;
    *function = *found;
    return 0;
}

/* A child keeps its parent's code, and has a perf map of its own. */
void generated_forget_parent(void)
{
    if (announced)
        announced->map_offset = 0;
}
