#include "import/space.h"

#include <string.h>

#define ANONYMOUS "//anon"

struct range {
    uint64_t start, end;
    uint64_t base; /* where offset 0 of the owner is, or would be */
    void *owner;
};

struct mw_space {
    GTree *mapped, *loaded; /* of struct range, owned by regions and by modules */
    GPtrArray *modules, *regions;
    GHashTable *regions_by_path;
    unsigned anonymous_count;
};

/* Ranges that overlap compare equal. Those in one tree never do. */
static int compare_ranges(const void *left, const void *right, void *)
{
    const struct range *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct range *any_within(GTree *tree, uint64_t start, uint64_t end)
{
    return start < end ? g_tree_lookup(tree, &(struct range){ .start = start, .end = end }) : nullptr;
}

static void add_range(GTree *tree, struct range range)
{
    if (range.start >= range.end)
        return;
    struct range *copy = g_new(struct range, 1);
    *copy = range;
    g_tree_insert(tree, copy, copy);
}

static void overlay(GTree *tree, struct range range)
{
    for (struct range *found; (found = any_within(tree, range.start, range.end));) {
        struct range old = *found;
        g_tree_remove(tree, &old);
        add_range(tree, (struct range){ old.start, range.start, old.base, old.owner });
        add_range(tree, (struct range){ range.end, old.end, old.base, old.owner });
    }
    add_range(tree, range);
}

static void add_module(struct mw_space *space, const struct mw_space_module *module)
{
    struct mw_space_module *copy = g_new(struct mw_space_module, 1);
    *copy = *module;
    g_ptr_array_add(space->modules, copy);
    overlay(space->loaded, (struct range){ copy->record.start, copy->record.end, 0, copy });
}

static gboolean copy_range(void *range, void *, void *tree)
{
    add_range(tree, *(struct range *)range);
    return FALSE;
}

struct mw_space *mw_space_new(GPtrArray *regions, const struct mw_space *parent)
{
    struct mw_space *space = g_new0(struct mw_space, 1);
    space->mapped = g_tree_new_full(compare_ranges, nullptr, g_free, nullptr);
    space->loaded = g_tree_new_full(compare_ranges, nullptr, g_free, nullptr);
    space->modules = g_ptr_array_new_with_free_func(g_free);
    space->regions = regions;
    space->regions_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (!parent)
        return space;
    space->anonymous_count = parent->anonymous_count;
    g_tree_foreach(parent->mapped, copy_range, space->mapped);
    for (unsigned i = 0; i < parent->modules->len; i++) {
        const struct mw_space_module *module = parent->modules->pdata[i];
        if (!module->unloaded_ns)
            add_module(space, module);
    }
    return space;
}

void mw_space_free(struct mw_space *space)
{
    if (!space)
        return;
    g_tree_unref(space->mapped);
    g_tree_unref(space->loaded);
    g_ptr_array_unref(space->modules);
    g_hash_table_unref(space->regions_by_path);
    g_free(space);
}

void mw_region_free(void *data)
{
    struct mw_region *region = data;
    g_free(region->text);
    g_free(region);
}

static struct mw_region *new_region(struct mw_space *space, const struct mw_mmap *mmap)
{
    struct mw_region *region = g_new0(struct mw_region, 1);
    const char *path = mmap->path;
    region->time_ns = mmap->time_ns;
    if (g_str_equal(path, "[stack]")) {
        region->kind = MW_SITE_STACK;
    } else if (g_str_equal(path, ANONYMOUS)) {
        region->kind = MW_SITE_MMAP;
        region->flags = MW_SITE_NAMED;
        region->text = g_strdup_printf("anonymous mapping %u", ++space->anonymous_count);
    } else if (*path != '/') {
        region->kind = g_str_equal(path, "[heap]") ? MW_SITE_HEAP : MW_SITE_MMAP;
        region->flags = MW_SITE_NAMED;
        region->text = g_strdup(path);
    } else {
        bool in_memory = g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/dev/shm/") ||
                         g_str_has_prefix(path, "/SYSV") || g_str_has_prefix(path, "/memfd:") ||
                         g_str_has_prefix(path, "/anon_hugepage");
        region->kind = !in_memory ? MW_SITE_FILE : mmap->shared ? MW_SITE_SHARED : MW_SITE_MMAP;
        region->text = g_strdup(path);
    }
    g_ptr_array_add(space->regions, region);
    return region;
}

static bool is_anonymous(const struct range *range)
{
    const struct mw_region *region = range ? range->owner : nullptr;
    return region && region->kind == MW_SITE_MMAP && g_str_has_prefix(region->text, "anonymous");
}

/* The record describes the kernel's area after merging, so what was anonymous already is trimmed off. */
static void map_anonymous(struct mw_space *space, const struct mw_mmap *mmap)
{
    uint64_t start = mmap->start, end = mmap->end;
    const struct range *old;
    while (start < end && is_anonymous(old = any_within(space->mapped, start, start + 1)))
        start = old->end;
    while (start < end && is_anonymous(old = any_within(space->mapped, end - 1, end)))
        end = old->start;
    if (start >= end)
        return;
    struct mw_region *region = new_region(space, mmap);
    region->bytes = end - start;
    overlay(space->mapped, (struct range){ start, end, start, region });
}

static void map_named(struct mw_space *space, const struct mw_mmap *mmap)
{
    struct mw_region *region = g_hash_table_lookup(space->regions_by_path, mmap->path);
    if (!region) {
        region = new_region(space, mmap);
        g_hash_table_insert(space->regions_by_path, g_strdup(mmap->path), region);
    }
    uint64_t offset = *mmap->path == '/' ? mmap->file_offset : 0;
    region->bytes = MAX(region->bytes, offset + (mmap->end - mmap->start));
    overlay(space->mapped, (struct range){ mmap->start, mmap->end, mmap->start - offset, region });
}

static void unload(struct mw_space *space, struct range *range, uint64_t time_ns)
{
    struct mw_space_module *module = range->owner;
    module->unloaded_ns = MAX(time_ns, 1);
    g_tree_remove(space->loaded, range);
}

static void load(struct mw_space *space, const struct mw_mmap *mmap)
{
    struct mw_space_module module = {
        mw_layout_place(mmap->layout, mmap->start, mmap->end, mmap->file_offset), mmap->layout, mmap->start, 0
    };
    module.record.time_ns = mmap->time_ns;
    for (struct range *old; (old = any_within(space->loaded, module.record.start, module.record.end));) {
        const struct mw_space_module *known = old->owner;
        if (known->layout == module.layout && known->record.bias == module.record.bias)
            return;
        unload(space, old, mmap->time_ns);
    }
    add_module(space, &module);
}

/* A module is gone once something else lies over its code; its own data and bss are mapped around that. */
static void unload_covered(struct mw_space *space, const struct mw_mmap *mmap, uint64_t start, uint64_t end)
{
    struct range *range = any_within(space->loaded, start, end);
    if (!range)
        return;
    const struct mw_space_module *module = range->owner;
    unload_covered(space, mmap, start, module->record.start);
    unload_covered(space, mmap, module->record.end, end);
    const char *path = strchr(mw_layout_text(module->layout), ' ') + 1;
    if (module->code_start >= mmap->start && module->code_start < mmap->end && !g_str_equal(path, mmap->path))
        unload(space, range, mmap->time_ns);
}

void mw_space_map(struct mw_space *space, const struct mw_mmap *mmap)
{
    unload_covered(space, mmap, mmap->start, mmap->end);
    if (mmap->layout)
        load(space, mmap);
    if (g_str_equal(mmap->path, ANONYMOUS))
        map_anonymous(space, mmap);
    else
        map_named(space, mmap);
}

const struct mw_region *mw_space_owner(const struct mw_space *space, uint64_t address, uint64_t *offset)
{
    const struct range *range = any_within(space->mapped, address, address + 1);
    if (!range || any_within(space->loaded, address, address + 1))
        return nullptr;
    *offset = address - range->base;
    return range->owner;
}

const GPtrArray *mw_space_modules(const struct mw_space *space)
{
    return space->modules;
}
