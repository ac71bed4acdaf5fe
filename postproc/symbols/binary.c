#include "symbols/binary.h"

#include "mw_digest.h"
#include "symbols/names.h"

#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define X86_64_DWARF_RSP 7

static enum mw_origin origin_of(const char *path, const char *name)
{
    static const char *const runtimes =
        "^(ld|ld-linux.*|linux-vdso|lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|gomp|omp|"
        "iomp5|"
        "gfortran|std-\\w+|numa|jemalloc|tcmalloc\\w*|mimalloc|tbbmalloc\\w*|memwatch))(-[0-9.]+)?\\.so";
    if (g_regex_match_simple(runtimes, name, G_REGEX_RAW, 0))
        return MW_ORIGIN_RUNTIME;
    bool installed = g_regex_match_simple("^(/usr)?/(lib|lib64|libexec|bin|sbin)/", path, G_REGEX_RAW, 0);
    return installed ? MW_ORIGIN_SYSTEM : MW_ORIGIN_OWN;
}

static int find_no_debuginfo(Dwfl_Module *, void **, const char *, Dwarf_Addr, const char *, const char *,
                             GElf_Word, char **)
{
    return -1;
}

static uint64_t digest_of(Elf *elf, const char *path, const struct stat *status)
{
    const Elf64_Phdr *segments = elf64_getphdr(elf);
    size_t count;
    if (!segments || elf_getphdrnum(elf, &count) != 0)
        return 0;
    struct mw_digest_file file = { .fd = open(path, O_RDONLY | O_CLOEXEC),
                                   .bytes = status->st_size,
                                   .read_at = pread };
    if (file.fd < 0)
        return 0;
    uint64_t digest = mw_digest_of(&file, segments, count);
    close(file.fd);
    return digest;
}

static bool is_recorded_file(Dwfl_Module *opened, const char *path, const struct stat *status,
                             const struct mw_module *module)
{
    const unsigned char *bits;
    GElf_Addr where;
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(opened, &bias);
    int bytes = dwfl_module_build_id(opened, &bits, &where);
    g_autoptr(GString) id = g_string_new(nullptr);
    for (int i = 0; i < bytes; i++)
        g_string_append_printf(id, "%02x", bits[i]);
    if (!id->len && *module->build_id)
        g_string_printf(id, "%016" PRIx64, digest_of(elf, path, status));
    /* perf.data pads shorter ids with zeros. */
    if (*module->build_id)
        return g_str_has_prefix(module->build_id, id->str);
    uint64_t mtime_ns = status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec;
    return module->record.file_bytes == (uint64_t)status->st_size && module->record.file_mtime_ns == mtime_ns;
}

/* The runtime's debug files are never opened: libc's alone takes longer to unpack than a whole report. */
static Dwfl *begin_session(struct mw_binary *binary)
{
    static char *debug_path;
    static const Dwfl_Callbacks with_debuginfo = { .find_debuginfo = dwfl_standard_find_debuginfo,
                                                   .debuginfo_path = &debug_path };
    static const Dwfl_Callbacks without = { .find_debuginfo = find_no_debuginfo };
    debug_path = binary->debug_path;
    return dwfl_begin(binary->origin == MW_ORIGIN_RUNTIME ? &without : &with_debuginfo);
}

static void try_file(struct mw_binary *binary, const struct mw_module *module, const char *path)
{
    struct stat status;
    if (binary->module || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, R_OK) != 0)
        return;
    Dwfl *session = begin_session(binary);
    Dwfl_Module *opened = dwfl_report_elf(session, binary->name, path, -1, 0, true);
    dwfl_report_end(session, nullptr, nullptr);
    if (opened && is_recorded_file(opened, path, &status, module)) {
        binary->session = session;
        binary->module = opened;
        binary->state = MW_BINARY_GOOD;
    } else {
        binary->state = MW_BINARY_CHANGED;
        dwfl_end(session);
    }
}

struct mw_binary *mw_binary_load(const struct mw_module *module, const char *root)
{
    struct mw_binary *binary = g_new0(struct mw_binary, 1);
    const char *slash = strrchr(module->path, '/');
    binary->path = module->path;
    binary->name = slash ? slash + 1 : module->path;
    binary->build_id = module->build_id;
    binary->origin = origin_of(binary->path, binary->name);
    binary->is_library = strstr(binary->name, ".so");
    binary->state = MW_BINARY_MISSING;
    if (root) {
        g_autofree char *debug_path = g_strdup_printf(":.debug:%s/usr/lib/debug:/usr/lib/debug", root);
        g_autofree char *nested = g_build_filename(root, binary->path, nullptr);
        g_autofree char *flat = g_build_filename(root, binary->name, nullptr);
        binary->debug_path = (char *)g_intern_string(debug_path);
        try_file(binary, module, nested);
        try_file(binary, module, flat);
    }
    try_file(binary, module, binary->path);
    return binary;
}

void mw_binary_unload(struct mw_binary *binary)
{
    if (binary->functions) {
        g_array_unref(binary->functions);
        g_array_unref(binary->variables);
    }
    if (binary->functions_by_name)
        g_hash_table_unref(binary->functions_by_name);
    dwfl_end(binary->session);
    g_free(binary);
}

/* Of aliases, the one with the fewest leading underscores comes last, where a search finds it. */
static int by_address(const void *a, const void *b)
{
    const struct mw_symbol *x = a, *y = b;
    if (x->address != y->address)
        return x->address < y->address ? -1 : 1;
    int order = (int)strspn(y->name, "_") - (int)strspn(x->name, "_");
    return order ? order : strcmp(y->name, x->name);
}

static void count_namesakes(GArray *variables)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < variables->len; i++) {
        struct mw_symbol *symbol = &g_array_index(variables, struct mw_symbol, i);
        char *name = strchr(symbol->name, '.') ? mw_name_variable(symbol->name) : g_strdup(symbol->name);
        symbol->namesakes = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
        g_hash_table_replace(seen, name, GUINT_TO_POINTER(symbol->namesakes + 1));
    }
}

static void load_symbols(struct mw_binary *binary)
{
    if (binary->functions)
        return;
    binary->functions = g_array_new(FALSE, FALSE, sizeof(struct mw_symbol));
    binary->variables = g_array_new(FALSE, FALSE, sizeof(struct mw_symbol));
    int count = binary->module ? dwfl_module_getsymtab(binary->module) : 0;
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Word section;
        struct mw_symbol symbol = {};
        symbol.name =
            dwfl_module_getsym_info(binary->module, i, &entry, &symbol.address, &section, nullptr, nullptr);
        if (!symbol.name || !*symbol.name || !entry.st_size || section == SHN_UNDEF)
            continue;
        symbol.bytes = entry.st_size;
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            g_array_append_val(binary->functions, symbol);
        else if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
            g_array_append_val(binary->variables, symbol);
    }
    g_array_sort(binary->functions, by_address);
    g_array_sort(binary->variables, by_address);
    count_namesakes(binary->variables);
}

static const struct mw_symbol *covering(GArray *symbols, uint64_t address)
{
    const struct mw_symbol *found = mw_last_until(symbols, address);
    return found && address - found->address < found->bytes ? found : nullptr;
}

const struct mw_symbol *mw_binary_function(struct mw_binary *binary, uint64_t address)
{
    load_symbols(binary);
    return covering(binary->functions, address);
}

const struct mw_symbol *mw_binary_variable(struct mw_binary *binary, uint64_t address)
{
    load_symbols(binary);
    return covering(binary->variables, address);
}

const struct mw_symbol *mw_binary_function_named(struct mw_binary *binary, const char *name)
{
    load_symbols(binary);
    if (!binary->functions_by_name) {
        binary->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < binary->functions->len; i++) {
            struct mw_symbol *symbol = &g_array_index(binary->functions, struct mw_symbol, i);
            g_hash_table_insert(binary->functions_by_name, (char *)symbol->name, symbol);
        }
    }
    return g_hash_table_lookup(binary->functions_by_name, name);
}

bool mw_binary_section(struct mw_binary *binary, uint64_t address, struct mw_symbol *section)
{
    Dwarf_Addr bias;
    size_t names;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : nullptr;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *scan = nullptr; (scan = elf_nextscn(elf, scan));) {
        GElf_Shdr header;
        if (!gelf_getshdr(scan, &header) || (header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC ||
            address - header.sh_addr >= header.sh_size)
            continue;
        *section =
            (struct mw_symbol){ header.sh_addr, header.sh_size, elf_strptr(elf, names, header.sh_name), 0 };
        return section->name;
    }
    return false;
}

bool mw_binary_is_frameless(struct mw_binary *binary, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *table = binary->module ? dwfl_module_eh_cfi(binary->module, &bias) : nullptr;
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
        return false;
    Dwarf_Op *rule;
    size_t steps;
    bool frameless = dwarf_frame_cfa(frame, &rule, &steps) == 0 && steps == 1 && rule->atom == DW_OP_bregx &&
                     rule->number == X86_64_DWARF_RSP && rule->number2 == sizeof(uint64_t);
    free(frame);
    return frameless;
}
