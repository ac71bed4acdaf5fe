/*
 * libunwind reads the unwind tables, through its remote interface only: the local one writes to a pipe
 * that the host may have replaced, and takes the loader's lock. It never sees the real stack. It steps a
 * made-up frame whose registers are tags, and where they end up shows the rule.
 */
#include "unwind/cfi.h"

#include "unwind/modules.h"

#include <libunwind.h>
#include <string.h>
#include <sys/resource.h>

/* A tag is the top byte. Offsets are added to the middle of what is below it; each load adds LOADED. */
#define TAG(number) ((unw_word_t)(number) << 56 | (unw_word_t)1 << 55)
#define SP_TAG TAG(1)
#define BP_TAG TAG(2)
#define OTHER_TAG TAG(3)
#define LOADED ((unw_word_t)0x10 << 56)

/* Exported for libunwind's own remote back ends, but in no header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                                       void *);

struct question {
    const struct mw_module *module;
    uintptr_t ip;
    bool described;
};

/* The start of .eh_frame_hdr as every linker writes it; a sorted table of 32-bit pairs follows. */
struct table_header {
    uint8_t version_and_encodings[4];
    int32_t frames;
    uint32_t entries;
};

static unw_addr_space_t space;

static int find_proc_info(unw_addr_space_t asked, unw_word_t ip, unw_proc_info_t *info, int whole,
                          void *argument)
{
    struct question *question = argument;
    const struct mw_module *module = question->module;
    const struct table_header *header = (const struct table_header *)module->unwind_header;
    if (module->unwind_header + sizeof(*header) > module->unwind_end ||
        memcmp(header->version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = { .start_ip = module->start,
                             .end_ip = module->end,
                             .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                             .u.rti = { .segbase = module->unwind_header,
                                        .table_len = header->entries,
                                        .table_data = (unw_word_t)(header + 1) } };
    if (ip < table.start_ip || ip >= table.end_ip)
        return -UNW_ENOINFO;
    int err = UNW_OBJ(dwarf_search_unwind_table)(asked, ip, &table, info, whole, argument);
    question->described |= !err;
    return err;
}

static void put_unwind_info(unw_addr_space_t, unw_proc_info_t *, void *)
{
}

static int no_dynamic_info(unw_addr_space_t, unw_word_t *, void *)
{
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t *value, int write, void *argument)
{
    const struct mw_module *module = ((struct question *)argument)->module;
    if (write)
        return -UNW_EINVAL;
    if (address >> 56)
        *value = address + LOADED;
    else if (address >= module->unwind_start && address + sizeof(*value) <= module->unwind_end)
        memcpy(value, (const void *)address, sizeof(*value));
    else
        *value = 0; /* a personality routine's address, say, which is of no use here */
    return 0;
}

static int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t *value, int write,
                           void *argument)
{
    if (write)
        return -UNW_EREADONLYREG;
    *value = number == MW_ARCH_UNWIND_IP   ? ((struct question *)argument)->ip
             : number == MW_ARCH_UNWIND_SP ? SP_TAG
             : number == MW_ARCH_UNWIND_BP ? BP_TAG
                                           : OTHER_TAG;
    return 0;
}

/* Offsets are whole words. */
static bool is_near(unw_word_t value, unw_word_t base, int64_t reach)
{
    int64_t offset = (int64_t)(value - base);
    return offset > -reach && offset < reach && offset % 8 == 0;
}

static struct mw_rule interpret(unw_word_t cfa, unw_word_t bp)
{
    static const unw_word_t bases[] = { [MW_CFA_FROM_SP] = SP_TAG,
                                        [MW_CFA_FROM_BP] = BP_TAG,
                                        [MW_CFA_STORED_NEAR_BP] = BP_TAG + LOADED };
    struct mw_rule rule = { 0, 0, MW_CFA_UNKNOWN, MW_BP_LOST };
    for (unsigned kind = MW_CFA_FROM_SP; kind <= MW_CFA_STORED_NEAR_BP; kind++) {
        if (is_near(cfa, bases[kind], INT32_MAX / 64)) {
            rule.cfa = kind;
            rule.cfa_offset = (int32_t)(cfa - bases[kind]);
        }
    }
    if (bp == BP_TAG) {
        rule.bp = MW_BP_UNCHANGED;
    } else if (is_near(bp - LOADED, cfa, INT16_MAX)) {
        rule.bp = MW_BP_NEAR_CFA;
        rule.bp_offset = (int16_t)(bp - LOADED - cfa);
    } else if (is_near(bp - LOADED, BP_TAG, INT16_MAX)) {
        rule.bp = MW_BP_NEAR_BP;
        rule.bp_offset = (int16_t)(bp - LOADED - BP_TAG);
    }
    return rule;
}

struct mw_rule mw_cfi_rule(uintptr_t return_address)
{
    struct mw_rule unknown = { 0, 0, MW_CFA_UNKNOWN, MW_BP_LOST },
                   outermost = { 0, 0, MW_CFA_OUTERMOST, MW_BP_LOST };
    struct question question = { mw_module_seek(return_address), return_address - 1, false };
    unw_cursor_t cursor;
    if (!space || !question.module || unw_init_remote(&cursor, space, &question))
        return unknown;
    int more = unw_step(&cursor);
    if (!question.described || more < 0) /* without tables libunwind guesses */
        return unknown;
    unw_word_t cfa, ip, bp;
    if (!more)
        return outermost;
    if (unw_get_reg(&cursor, MW_ARCH_UNWIND_SP, &cfa) || unw_get_reg(&cursor, MW_ARCH_UNWIND_IP, &ip) ||
        unw_get_reg(&cursor, MW_ARCH_UNWIND_BP, &bp) || ip != cfa - 8 + LOADED)
        return unknown;
    return interpret(cfa, bp);
}

/* At its first use libunwind opens a pipe, which would take two of the host's descriptors. It can do without.
 */
static void start_without_descriptors(void)
{
    struct rlimit limit = { 0, 0 };
    if (mw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit))
        return;
    struct rlimit none = { 0, limit.rlim_max };
    mw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &none, 0);
    unw_set_caching_policy(space, UNW_CACHE_NONE);
    mw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, 0);
}

bool mw_cfi_start(void)
{
    static unw_accessors_t accessors = { .find_proc_info = find_proc_info,
                                         .put_unwind_info = put_unwind_info,
                                         .get_dyn_info_list_addr = no_dynamic_info,
                                         .access_mem = access_memory,
                                         .access_reg = access_register };
    space = unw_create_addr_space(&accessors, 0);
    if (space)
        start_without_descriptors();
    return space;
}

void mw_cfi_stop(void)
{
    space = nullptr;
}
