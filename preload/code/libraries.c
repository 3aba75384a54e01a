#include "preload/code/libraries.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/text.h"
#include "preload/base/guest.h"
#include "preload/code/notes.h"

#define PREFIXES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A library that has one of them linked in exports its functions too, but mostly its own. */
static bool is_mpi_or_openmp(const struct dynamic_tables *tables)
{
    enum { SYMBOLS_TO_CHECK = 64 };
    static const char *const families[] = {
        "MPI",  "PMPI", "mpi",   "pmpi", "ompi_", "OMPI_", "mca_", "GOMP_", "GOACC_",
        "omp_", "OMP_", "ompc_", "acc_", "kmp",   "__kmp", "KMP_", NULL,
    };
    size_t count = dynamic_symbol_count(tables), defined = 0, of_families = 0;

    for (size_t i = 1; i < count; i += MAX(count / SYMBOLS_TO_CHECK, 1)) {
        const ElfW(Sym) *symbol = &tables->symbols[i];

        if (symbol->st_shndx == SHN_UNDEF)
            continue;
        defined++;
        of_families += starts_with_any(tables->names + symbol->st_name, families);
    }
    return 2 * of_families > defined &&
           dynamic_defines(tables,
                           PREFIXES("PMPI_Init", "pmpi_init", "GOMP_barrier", "__kmpc_fork_call"));
}

/* The parts of an MPI have nothing in common, so each needs both its name and its symbols. */
static bool is_part_of_mpi(const char *name, const struct dynamic_tables *tables)
{
    /* clang-format off */
    static const struct {
        const char *file, *symbols[4];
    } parts[] = {
        { "libmpi", { "PMPI_Init", "pmpi_init", "_ZN3MPI4Init" } },
        { "libopen-pal", { "opal_init" } },
        { "libopen-rte", { "orte_init" } },
        { "mca_", { "opal_", "pmix_", "mca_base_" } },
        { "libmca_", { "opal_", "pmix_", "mca_common_" } },
        { "libpmi", { "PMIx_Init", "PMI_Init", "PMI2_Init" } },
        { "libuc", { "ucs_", "ucm_" } },
        { "libhcoll", { "hcoll_init" } },
        { "libfabric", { "fi_getinfo" } },
        { "libpsm", { "psm_mq_", "psm2_mq_" } },
        { "libibverbs", { "ibv_open_device" } },
        { "libmlx", { "mlx4dv_", "mlx5dv_" } },
        { "libxpmem", { "xpmem_attach" } },
        { "libcxi", { "cxil_" } },
    };
    /* clang-format on */

    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        if (!text_starts_with(name, parts[i].file))
            continue;
        /* A user's libmpi_utils calls MPI too, but only Open MPI's own plugins call its insides. */
        bool is_plugin = strstr(parts[i].file, "mca_") || strcmp(parts[i].file, "libuc") == 0;
        if (dynamic_defines(tables, parts[i].symbols) ||
            (is_plugin && dynamic_import_slot(tables, parts[i].symbols)))
            return true;
    }
    return strstr(name, "-fi.so") && dynamic_defines(tables, PREFIXES("fi_prov_ini"));
}

/* An OpenMP library calls back only into code that uses OpenMP, which is then the program's. */
static bool is_support(const char *name, const struct dynamic_tables *tables)
{
    static const char *const names[] = {
        "libc.so",
        "libc-2.",
        "libm.so",
        "libm-2.",
        "libpthread",
        "librt.so",
        "librt-2.",
        "libdl.so",
        "libdl-2.",
        "ld-linux",
        "ld-2.",
        "libgcc_s.so",
        "libstdc++.so",
        "libevent-2.",
        "libevent_core-2.",
        "libevent_pthreads-2.",
        "libhwloc.so",
        "libnuma.so",
        "[vdso]",
        "libjemalloc.so",
        "libtcmalloc",
        NULL,
    };

    return starts_with_any(name, names) &&
           !dynamic_import_slot(tables, PREFIXES("GOMP_", "__kmpc_"));
}

static bool is_virtual_machine(const char *name, const struct dynamic_tables *tables)
{
    if (starts_with_any(name, PREFIXES("libnode.so", "libv8")))
        return dynamic_defines(tables, PREFIXES("_ZN2v8"));
    return strcmp(name, "libjvm.so") == 0;
}

enum module_kind library_kind(const char *path, const struct dynamic_tables *tables)
{
    const char *name = text_base_name(path);

    if (tables->is_executable)
        return MODULE_PROGRAM;
    if (is_support(name, tables))
        return MODULE_SUPPORT;
    if (is_virtual_machine(name, tables))
        return MODULE_VIRTUAL_MACHINE;
    return is_mpi_or_openmp(tables) || is_part_of_mpi(name, tables) ? MODULE_WAITING
                                                                    : MODULE_PROGRAM;
}

/* OpenBLAS makes that call itself, and some builds of it do so without the loader. */
enum library_pool library_pool_of(const struct dynamic_tables *tables)
{
    if (tables->is_executable)
        return NO_LIBRARY_POOL;
    if (dynamic_binds(tables, "exec_blas_async"))
        return POOL_OF_OPENBLAS;
    bool is_tbb = dynamic_defines(tables, PREFIXES("_ZN3tbb6detail2r116execute_and_wait"));
    return is_tbb ? POOL_OF_TBB : NO_LIBRARY_POOL;
}

static int find_foreign_runtime_in(struct dl_phdr_info *object, UNUSED size_t size, void *found)
{
    struct dynamic_tables tables =
        dynamic_tables_of(object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum);

    if (is_virtual_machine(text_base_name(object->dlpi_name), &tables))
        *(const char **)found = HOLDS_VIRTUAL_MACHINE;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_NOTE &&
            note_find(object->dlpi_addr, segment, "Go", NOTE_OF_ANY_TYPE).contents)
            *(const char **)found = "a process that holds Go";
    }
    return 0;
}

const char *libraries_find_foreign_runtime(void)
{
    static const struct {
        const char *symbol, *runtime;
    } telltales[] = {
        { "__sanitizer_set_report_path", "a process that holds a sanitizer" },
        { "__asan_init", "a process that holds a sanitizer" },
        { "__tsan_init", "a process that holds a sanitizer" },
        { "_vgnU_freeres", "a process that runs under Valgrind" },
        { "node_module_register", HOLDS_VIRTUAL_MACHINE },
        { "_cgo_topofstack", "a process that holds Go" },
    };
    const char *found = NULL;

    for (size_t i = 0; i < ARRAY_LENGTH(telltales); i++) {
        if (library_symbol(RTLD_DEFAULT, telltales[i].symbol))
            return telltales[i].runtime;
    }
    dl_iterate_phdr(find_foreign_runtime_in, &found);
    return found;
}
