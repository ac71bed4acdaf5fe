#include "plan/draft.h"

#include "cli/message.h"
#include "mw_plan.h"
#include "plan/layout.h"

#include <inttypes.h>
#include <string.h>

#define NO_BUILD_ID "the recording does not identify its module; link with -Wl,--build-id"

struct draft {
    const struct mw_diagnosis *diagnosis;
    const struct mw_image *image; /* the busiest */
    bool is_alone;                /* no other process has a share of the work */
    unsigned *homes;              /* each worker's node id */
    bool *is_pinned;              /* by worker */
    GPtrArray *build_ids, *names; /* of the modules that the plan names */
    GString *objects;
    unsigned changes, entries, paths;
};

static void choose_image(struct draft *draft)
{
    const struct mw_profile *profile = draft->diagnosis->profile;
    uint64_t *samples = g_new0(uint64_t, profile->trace->images->len);
    for (guint i = 0; i < profile->trace->threads->len; i++)
        samples[((const struct mw_thread *)profile->trace->threads->pdata[i])->image->index] +=
            profile->threads[i].samples;
    guint busiest = 0;
    for (guint i = 0; i < profile->trace->images->len; i++)
        busiest = samples[i] > samples[busiest] ? i : busiest;
    draft->image = profile->trace->images->pdata[busiest];
    draft->is_alone = true;
    for (guint i = 0; i < profile->trace->images->len; i++) {
        const struct mw_image *other = profile->trace->images->pdata[i];
        draft->is_alone &= i == busiest || samples[i] <= samples[busiest] / 10 ||
                           !g_str_equal(other->program, draft->image->program);
    }
    g_free(samples);
}

/* Where the scheduler happened to run a thread says nothing of the next run, so those are dealt out anew. */
static void choose_homes(struct draft *draft)
{
    const struct mw_profile *profile = draft->diagnosis->profile;
    const struct mw_nodes *nodes = profile->nodes;
    unsigned usable[MW_MAX_NODES] = { 0 }, count = 0;
    for (unsigned i = 0; i < nodes->count; i++)
        if (nodes->list[i].has_cpus && nodes->list[i].has_memory)
            usable[count++] = nodes->list[i].id;
    for (guint i = 0; i < profile->trace->threads->len; i++) {
        const struct mw_thread *thread = profile->trace->threads->pdata[i];
        unsigned *home = &draft->homes[draft->diagnosis->workers.of_thread[i]];
        if (!thread->image->sets_affinity)
            *home = usable[thread->record.slot % MAX(count, 1)];
        else if (profile->threads[i].node != MW_NO_NODE)
            *home = nodes->list[profile->threads[i].node].id;
    }
}

/* The plan's name for a module, or nullptr if it cannot have one. */
static const char *name_module(struct draft *draft, const char *path, const char *build_id)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(draft->build_ids, build_id, g_str_equal, &index))
        return draft->names->pdata[index];
    if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")] || draft->names->len == MW_PLAN_MODULES)
        return nullptr;
    g_autofree char *base = g_path_get_basename(path);
    for (char *at = base; *at; at++)
        if (!mw_plan_name_allows(*at))
            *at = '_';
    bool is_taken = g_ptr_array_find_with_equal_func(draft->names, base, g_str_equal, nullptr);
    char *name = is_taken ? g_strdup_printf("%s.%u", base, draft->names->len) : g_strdup(base);
    g_ptr_array_add(draft->build_ids, (char *)build_id);
    g_ptr_array_add(draft->names, name);
    return name;
}

static bool is_in_runtime(const struct mw_object *object, const struct mw_module *module)
{
    for (guint i = 0; i < object->stack->len; i++) {
        const struct mw_binary *binary = ((const struct mw_frame *)object->stack->pdata[i])->binary;
        if (binary && g_str_equal(binary->path, module->path))
            return binary->origin == MW_ORIGIN_RUNTIME;
    }
    /* Another path into the same object may pass through other parts of the runtime. */
    return true;
}

static char *path_line(struct draft *draft, const struct mw_object *object, const struct mw_site *site)
{
    g_autoptr(GString) line = g_string_new(site->kind == MW_SITE_HEAP ? "    heap" : "    mmap");
    bool has_frames = false;
    for (unsigned i = 0; i < site->depth; i++) {
        const struct mw_module *module = mw_image_module(site->image, site->frames[i] - 1, site->time_ns);
        if (!module || is_in_runtime(object, module))
            continue;
        const char *name = name_module(draft, module->path, module->build_id);
        if (!name)
            return nullptr;
        g_string_append_printf(line, " %s+0x%" PRIx64, name, site->frames[i] - module->record.bias);
        has_frames = true;
    }
    return has_frames ? g_strconcat(line->str, "\n", nullptr) : nullptr;
}

/* The lines that say which memory is meant, or nullptr. */
static char *path_lines(struct draft *draft, const struct mw_object *object)
{
    if (object->global) {
        const struct mw_global *global = object->global;
        const char *name = name_module(draft, global->binary->path, global->binary->build_id);
        draft->paths++;
        return name ? g_strdup_printf("    global %s+0x%" PRIx64 " %" PRIu64 "\n", name, global->address,
                                      global->bytes)
                    : nullptr;
    }
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (guint i = 0; i < object->sites->len && draft->paths < MW_PLAN_PATHS; i++) {
        g_autofree char *line = path_line(draft, object, object->sites->pdata[i]);
        if (line && !strstr(lines->str, line)) {
            g_string_append(lines, line);
            draft->paths++;
        }
    }
    return lines->len ? g_strdup(lines->str) : nullptr;
}

static const char *why_unplaceable(const struct draft *draft, const struct mw_advice *advice)
{
    const struct mw_object *object = advice->object;
    const struct mw_site *site = object->global ? nullptr : object->sites->pdata[0];
    const GArray *points = advice->usage.points;
    guint small = 0;
    if (advice->action == MW_ACTION_PAD)
        return "no placement can separate bytes that share a cache line";
    for (guint i = 0; i < points->len; i++)
        small += mw_point_at(points, i)->access->block_bytes < MW_PLAN_LEAST_BYTES;
    if (site && site->kind != MW_SITE_HEAP && site->kind != MW_SITE_MMAP &&
        (site->kind != MW_SITE_SHARED || site->text))
        return "plans place only heap blocks, anonymous mappings and variables";
    if (small > points->len / 2)
        return "its blocks are under 128 KiB";
    return draft->entries == MW_PLAN_OBJECTS || draft->paths >= MW_PLAN_PATHS ? "the plan is full" : nullptr;
}

static void pin_users(struct draft *draft, const struct mw_advice *advice)
{
    for (guint i = 0; i < advice->usage.points->len && !draft->image->sets_affinity; i++)
        draft->is_pinned[mw_point_at(advice->usage.points, i)->worker] = true;
}

/* Returns why not, or nullptr. */
static const char *add_entry(struct draft *draft, const struct mw_advice *advice)
{
    bool is_spread = advice->action == MW_ACTION_INTERLEAVE || advice->action == MW_ACTION_REPLICATE;
    const char *why_not = advice->action == MW_ACTION_PIN ? nullptr : why_unplaceable(draft, advice);
    if (why_not)
        return why_not;
    if (!is_spread && !draft->is_alone)
        return "one plan would give every process the same nodes; bind them with the launcher";
    if (advice->action == MW_ACTION_PIN) {
        pin_users(draft, advice);
        return draft->image->sets_affinity ? "the program moves its threads itself" : nullptr;
    }
    g_autofree char *policy =
        is_spread ? g_strdup("interleave all")
                  : mw_layout_policy(draft->diagnosis->profile, advice, draft->homes, &why_not);
    g_autofree char *paths = policy ? path_lines(draft, advice->object) : nullptr;
    if (!paths)
        return policy ? NO_BUILD_ID : why_not;
    if (advice->action == MW_ACTION_REPLICATE)
        g_string_append(draft->objects,
                        "# Copies need a change in the source. Interleaving evens out the load meanwhile.\n");
    g_string_append_printf(draft->objects, "object %s\n%s    %s\n", advice->object->name, paths, policy);
    if (!is_spread)
        pin_users(draft, advice);
    draft->entries++;
    return nullptr;
}

static void add_objects(struct draft *draft)
{
    for (guint i = 0; i < draft->diagnosis->examined->len; i++) {
        const struct mw_advice *advice = draft->diagnosis->examined->pdata[i];
        if (advice->action == MW_ACTION_NONE)
            continue;
        g_string_append_printf(draft->objects, "\n# %s is %s; the advice is %s.\n", advice->object->name,
                               mw_pattern_names[advice->pattern], mw_action_names[advice->action]);
        const char *why_not = add_entry(draft, advice);
        if (why_not)
            g_string_append_printf(draft->objects, "# That needs a change in the source: %s.\n", why_not);
        draft->changes += !why_not;
    }
}

static void append_pins(GString *text, const struct draft *draft)
{
    const struct mw_trace *trace = draft->diagnosis->profile->trace;
    const struct mw_nodes *nodes = draft->diagnosis->profile->nodes;
    unsigned node_plus_1[MW_PLAN_SLOTS] = {};
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct mw_thread *thread = trace->threads->pdata[i];
        uint32_t worker = draft->diagnosis->workers.of_thread[i];
        if (thread->image == draft->image && draft->is_pinned[worker] && thread->record.slot < MW_PLAN_SLOTS)
            node_plus_1[thread->record.slot] = draft->homes[worker] + 1;
    }
    const char *heading = "\n# Threads by slot: the first has 0, and each new one the lowest that is free.\n";
    for (unsigned node = 0; node < nodes->count; node++) {
        g_autoptr(GString) slots = g_string_new(nullptr);
        for (unsigned slot = 0; slot < MW_PLAN_SLOTS; slot++)
            if (node_plus_1[slot] == nodes->list[node].id + 1)
                g_string_append_printf(slots, " %u", slot);
        if (!slots->len)
            continue;
        g_string_append_printf(text, "%spin%s node %u\n", heading, slots->str, nodes->list[node].id);
        heading = "";
    }
}

static char *assemble(const struct draft *draft)
{
    const struct mw_nodes *nodes = draft->diagnosis->profile->nodes;
    GString *text = g_string_new(nullptr);
    g_string_append_printf(
        text, MW_PLAN_MAGIC " %d\n# For %u nodes%s.\n", MW_PLAN_VERSION, nodes->count,
        nodes->is_virtual ? ", as predicted; 'memwatch plan --nodes N' plans for another machine" : "");
    for (guint i = 0; i < draft->names->len; i++)
        g_string_append_printf(text, "%s %s %s\n", i ? "library" : "program",
                               (const char *)draft->names->pdata[i],
                               (const char *)draft->build_ids->pdata[i]);
    append_pins(text, draft);
    g_string_append(text, draft->objects->str);
    return g_string_free(text, FALSE);
}

/* The loader lists the program first. A forked image has those of its parent. */
static const struct mw_module *program_module(const struct mw_image *image)
{
    while (!image->modules->len && image->parent)
        image = image->parent;
    return image->modules->len ? image->modules->pdata[0] : nullptr;
}

char *mw_plan_draft(const struct mw_diagnosis *diagnosis, unsigned *changes, GError **error)
{
    g_autoptr(GPtrArray) build_ids = g_ptr_array_new(), names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) objects = g_string_new(nullptr);
    struct draft draft = { .diagnosis = diagnosis,

                           .build_ids = build_ids,
                           .names = names,
                           .objects = objects };
    choose_image(&draft);
    const struct mw_module *program = program_module(draft.image);
    if (!program || !name_module(&draft, program->path, program->build_id)) {
        mw_fail(error,
                "the recording has no build id for %s, so a plan could not tell it from another build; link "
                "it with "
                "-Wl,--build-id and record again",
                draft.image->program);
        return nullptr;
    }
    draft.homes = g_new0(unsigned, diagnosis->workers.count);
    draft.is_pinned = g_new0(bool, diagnosis->workers.count);
    choose_homes(&draft);
    add_objects(&draft);
    *changes = draft.changes;
    char *text = assemble(&draft);
    g_free(draft.homes);
    g_free(draft.is_pinned);
    return text;
}
