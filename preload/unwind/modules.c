#include "unwind/modules.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/memory.h"
#include "output/journal.h"
#include "unwind/image.h"

#include <limits.h>
#include <string.h>

#define MAX_MODULES 16384
/* Unloaded modules are kept for forked children, whose inherited blocks may come from them; up to here. */
#define REUSE_FROM 512

static struct mw_module *modules;
static unsigned count, scans, generation;
static struct mw_arena arena;
static struct mw_lock lock;
/* The end of the loader's list as last seen. The loader only appends, so no change there means no news. */
static uintptr_t tail_address;
static struct link_map tail;

const struct mw_module *mw_module_at(uintptr_t address)
{
    unsigned known = MW_LOAD(count);
    for (unsigned i = 0; i < known; i++)
        if (address >= modules[i].start && address < modules[i].end && !MW_LOAD(modules[i].unloaded_ns))
            return &modules[i];
    return nullptr;
}

const struct mw_module *mw_module_numbered(unsigned index)
{
    return index < MW_LOAD(count) ? &modules[index] : nullptr;
}

static void write_module(struct mw_module *module)
{
    struct mw_module_record record = { module->seen_ns, module->start,      module->end,
                                       module->bias,    module->file_bytes, module->file_mtime_ns };
    struct mw_unload_record unload = { module->unloaded_ns, module->start };
    if (!module->written)
        MW_JOURNAL_ADD(MW_RECORD_MODULE, record, module->description);
    if (module->unloaded_ns)
        MW_JOURNAL_ADD(MW_RECORD_UNLOAD, unload, nullptr);
    module->written = true;
}

static void retire(struct mw_module *module)
{
    MW_STORE(module->unloaded_ns, mw_now_ns());
    MW_STORE(generation, generation + 1);
    write_module(module);
}

static void add(const struct link_map *entry, bool is_program)
{
    struct mw_module module;
    MW_TEXT(description, PATH_MAX + 256);
    if (!mw_image_read(entry, is_program, &module, &description))
        return;
    unsigned place = count;
    for (unsigned i = 0; i < count; i++) {
        /* libc unloads some modules by itself, without dlclose. */
        if (!modules[i].unloaded_ns && modules[i].start < module.end && module.start < modules[i].end)
            retire(&modules[i]);
        if (modules[i].unloaded_ns && modules[i].written && count >= REUSE_FROM)
            place = i;
        if (!strcmp(modules[i].description, description.chars))
            module.description = modules[i].description;
    }
    if (!module.description)
        module.description = mw_arena_copy(&arena, description.chars);
    if (place == MAX_MODULES || !module.description)
        return;
    module.seen_ns = module.unloaded_ns = mw_now_ns();
    module.last_scan = scans;
    modules[place] = module;
    /* Release: pairs with mw_module_at, which passes over the module until it is whole. */
    MW_STORE(modules[place].unloaded_ns, 0);
    MW_STORE(count, count + (place == count));
}

static void visit(const struct link_map *entry, bool is_program)
{
    for (unsigned i = 0; i < count; i++) {
        if (!modules[i].unloaded_ns && modules[i].bias == entry->l_addr &&
            modules[i].dynamic == (uintptr_t)entry->l_ld) {
            modules[i].last_scan = scans;
            return;
        }
    }
    add(entry, is_program);
}

/* False if the list changed underfoot. */
static bool scan(void)
{
    if (!modules && !(modules = mw_map(MAX_MODULES * sizeof(*modules))))
        return false;
    scans++;
    tail_address = 0;
    uintptr_t previous = 0, address = (uintptr_t)_r_debug.r_map;
    for (; address; previous = address, address = (uintptr_t)tail.l_next) {
        if (mw_sys_peek(&tail, address, sizeof(tail)) != sizeof(tail) || (uintptr_t)tail.l_prev != previous)
            return false;
        visit(&tail, !previous);
    }
    tail_address = previous;
    return true;
}

void mw_modules_refresh(void)
{
    struct link_map now;
    mw_lock(&lock);
    if (!tail_address || mw_sys_peek(&now, tail_address, sizeof(now)) != sizeof(now) ||
        memcmp(&now, &tail, sizeof(now)) != 0)
        scan();
    mw_unlock(&lock);
}

const struct mw_module *mw_module_seek(uintptr_t address)
{
    const struct mw_module *module = mw_module_at(address);
    if (module)
        return module;
    mw_modules_refresh();
    return mw_module_at(address);
}

void mw_modules_rescan(void (*unloaded)(uintptr_t start, uintptr_t end))
{
    mw_lock(&lock);
    bool whole = false;
    for (int tries = 0; tries < 3 && !whole; tries++)
        whole = scan();
    for (unsigned i = 0; whole && i < count; i++) {
        if (modules[i].unloaded_ns || modules[i].last_scan == scans)
            continue;
        retire(&modules[i]);
        uintptr_t start = modules[i].start, end = modules[i].end;
        /* The callback takes locks whose holders may want this one. */
        unsigned scan_number = scans;
        mw_unlock(&lock);
        unloaded(start, end);
        mw_lock(&lock);
        if (scans != scan_number)
            whole = scan();
    }
    mw_unlock(&lock);
}

unsigned mw_modules_generation(void)
{
    return MW_LOAD(generation);
}

void mw_modules_write(void)
{
    mw_lock(&lock);
    for (unsigned i = 0; i < count; i++)
        if (!modules[i].written)
            write_module(&modules[i]);
    mw_unlock(&lock);
}

void mw_modules_after_fork(void)
{
    if (mw_lock_reset(&lock)) {
        arena = (struct mw_arena){ nullptr, nullptr };
        tail_address = 0;
    }
    for (unsigned i = 0; i < count; i++)
        modules[i].written = false;
}
