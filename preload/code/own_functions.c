#include "preload/code/own_functions.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "preload/base/guest.h"
#include "preload/base/memory.h"

struct image {
    const char *bytes;
    size_t size;
    uintptr_t bias;
};

static bool is_inside(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static void search_table(const struct image *image, const ElfW(Shdr) * table,
                         const ElfW(Shdr) * strings, struct own_function *functions, size_t count)
{
    if (!is_inside(image, table->sh_offset, table->sh_size) || table->sh_offset % sizeof(long) ||
        !is_inside(image, strings->sh_offset, strings->sh_size))
        return;
    const char *names = image->bytes + strings->sh_offset;
    if (!memmem(names, strings->sh_size, functions->name, strlen(functions->name) + 1))
        return;
    const ElfW(Sym) *symbols = (const void *)(image->bytes + table->sh_offset);
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + table->sh_size / sizeof(*symbol);
         symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_name >= strings->sh_size)
            continue;
        for (struct own_function *function = functions; function < functions + count; function++) {
            if (strncmp(names + symbol->st_name, function->name,
                        strings->sh_size - symbol->st_name) != 0)
                continue;
            function->address = image->bias + symbol->st_value;
            function->size = symbol->st_size;
        }
    }
}

static void search_image(const struct image *image, struct own_function *functions, size_t count)
{
    const ElfW(Ehdr) *header = (const void *)image->bytes;

    if (image->size < sizeof(*header) || header->e_shoff % sizeof(long) ||
        !is_inside(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return;
    const ElfW(Shdr) *sections = (const void *)(image->bytes + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
            table->sh_link < header->e_shnum)
            search_table(image, table, &sections[table->sh_link], functions, count);
    }
}

static int take_first_bias(struct dl_phdr_info *info, UNUSED size_t size, void *bias)
{
    *(uintptr_t *)bias = info->dlpi_addr;
    return 1;
}

void own_functions_find(struct own_function *functions, size_t count)
{
    int fd = kernel_open("/proc/self/exe", O_RDONLY);

    if (fd < 0)
        return;
    long size = KERNEL_CALL(SYS_lseek, fd, 0, SEEK_END);
    void *bytes = size > 0 ? memory_map(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd) : NULL;
    kernel_close(fd);
    if (!bytes)
        return;
    struct image image = { bytes, (size_t)size, 0 };
    dl_iterate_phdr(take_first_bias, &image.bias);
    search_image(&image, functions, count);
    memory_release(bytes, image.size);
}

/* Writing as a debugger does leaves the mappings and their rights as they are. */
int own_function_replace(const struct own_function *function, void *target)
{
    uint8_t jump[ARCH_JUMP_SIZE_MAX];
    size_t size = arch_make_jump(jump, (uintptr_t)target);

    if (size == 0 || size > function->size)
        return -ENOSPC;
    int fd = kernel_open("/proc/self/mem", O_WRONLY);
    if (fd < 0)
        return fd;
    long written = KERNEL_CALL(SYS_pwrite64, fd, jump, size, function->address);
    kernel_close(fd);
    return written < 0 ? (int)written : 0;
}
