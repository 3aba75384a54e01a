/* Opens a file, and reads its symbols. */
#include "daemon/collector/symbols/elf_contents.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/site.h"
#include "daemon/collector/symbols/demangle.h"

int elf_file_error(const struct elf_file *file)
{
    return file->error;
}

/* Of aliases, the plainest is the one that the programmer wrote: exp, not __exp_finite. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    int order = COMPARE(a->address, b->address);

    if (order == 0)
        order = COMPARE(a->size, b->size);
    if (order == 0)
        order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (order == 0)
        order = COMPARE(strlen(b->name), strlen(a->name));
    if (order == 0)
        order = strcmp(b->name, a->name);
    return order;
}

static void read_symbols(struct elf_file *file)
{
    for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Word section;
        struct symbol symbol;

        symbol.name =
            dwfl_module_getsym_info(file->module, i, &entry, &symbol.address, &section, NULL, NULL);
        if (!symbol.name || !*symbol.name || section == SHN_UNDEF)
            continue;
        symbol.size = entry.st_size;
        bool is_code =
            GELF_ST_TYPE(entry.st_info) == STT_FUNC ||
            (GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && GELF_ST_BIND(entry.st_info) != STB_LOCAL);
        if (is_code && ARRAY_APPEND(file->symbols, file->symbol_count, symbol)) {
            file->error = -ENOMEM;
            break;
        }
    }
    if (file->symbol_count)
        qsort(file->symbols, file->symbol_count, sizeof(struct symbol), compare_symbols);
}

static uint64_t build_id_of(Dwfl_Module *module)
{
    const unsigned char *bits;
    GElf_Addr address;
    uint64_t id = 0;

    if (dwfl_module_build_id(module, &bits, &address) >= BUILD_ID_BYTES)
        memcpy(&id, bits, BUILD_ID_BYTES);
    return id;
}

/* Opening a FIFO or a device can block, or do something. */
static int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -ESTALE;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? -ESTALE : fd;
}

static int open_module(struct elf_file *file, const char *path)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
    GElf_Addr bias;

    file->session = dwfl_begin(&callbacks);
    if (!file->session)
        return -ENOMEM;
    int fd = open_regular_file(path);
    if (fd < 0)
        return fd;
    errno = 0;
    file->module = dwfl_report_elf(file->session, path, path, fd, 0, true);
    if (!file->module)
        close(fd);
    if (!file->module || dwfl_report_end(file->session, NULL, NULL) != 0 ||
        !dwfl_module_getelf(file->module, &bias))
        return errno == ENOMEM ? -ENOMEM : -ESTALE;
    return 0;
}

int elf_file_open(const char *path, uint64_t build_id, struct elf_file **opened)
{
    struct elf_file *file = calloc(1, sizeof(*file));

    *opened = NULL;
    if (!file)
        return -ENOMEM;
    int result = open_module(file, path);
    if (result == 0 && build_id_of(file->module) != build_id)
        result = -ESTALE;
    if (result) {
        elf_file_close(file);
        return result;
    }
    read_symbols(file);
    *opened = file;
    return 0;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    free(file->symbols);
    free(file->unit_ranges);
    free(file);
}

Elf_Scn *elf_find_section(Elf *elf, const char *name)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;

        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name) == 0)
            return section;
    }
    return NULL;
}

/* The stubs through which a file calls those of others have no symbols. */
static bool is_in_linkage_table(const struct elf_file *file, uint32_t address)
{
    static const char *const names[] = { ".plt", ".plt.sec", ".plt.got" };
    GElf_Addr bias;
    GElf_Shdr header;

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        Elf_Scn *section = elf_find_section(dwfl_module_getelf(file->module, &bias), names[i]);

        if (section && gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}

const struct symbol *elf_file_symbol_at(const struct elf_file *file, uint32_t address)
{
    size_t low = 0, high = file->symbol_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (file->symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &file->symbols[low - 1] : NULL;
    return symbol && address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

char *elf_file_function(struct elf_file *file, uint32_t address)
{
    const struct symbol *symbol = elf_file_symbol_at(file, address);

    if (symbol)
        return demangle(symbol->name);
    return is_in_linkage_table(file, address) ? strdup("(calls through the PLT)") : NULL;
}
