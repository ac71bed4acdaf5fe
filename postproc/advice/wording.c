#include "advice/wording.h"

#include "report/terminal.h"

#include <inttypes.h>

#define MOST_FIELDS 8
/* True sharing of this share of the run is worth a word in the verdict. */
#define NOTABLE_SHARE 0.1

#define PERCENT(share) (mw_cell_share(share, 1).text)
#define SAY(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

static const char *const remedies[MW_ACTIONS] = {
    [MW_ACTION_PARALLEL_INIT] = "Have each thread be the first to write the part that it works on, and keep "
                                "threads on their nodes.",
    [MW_ACTION_ALLOCATE_LOCAL] = "Allocate and first write each block in the thread that uses it.",
    [MW_ACTION_INTERLEAVE] =
        "Interleave its pages over the nodes (numa_alloc_interleaved, or mbind). The remote "
        "share stays, but no one node serves it all.",
    [MW_ACTION_REPLICATE] =
        "Keep a copy on each node, and have threads read their own node's. Where the memory "
        "cannot be spared, interleave it.",
    [MW_ACTION_PAD] =
        "Give each thread's data a cache line of its own: pad and align it to 64 bytes, or work in a "
        "local variable.",
    [MW_ACTION_PIN] = "Pin each thread to a node before it touches its data (OMP_PROC_BIND=true, or "
                      "pthread_setaffinity_np).",
};

static const char *const reasons_to_leave[MW_PATTERNS] = {
    [MW_PATTERN_FEW_SAMPLES] = "Too few samples to judge: run for longer, or raise MEMWATCH_RATE.",
    [MW_PATTERN_NEGLIGIBLE] = "Leave it: it is too small a part of the run to matter.",
    [MW_PATTERN_CACHE_RESIDENT] = "Leave it: its hot part stays in cache, wherever its pages lie.",
    [MW_PATTERN_PRIVATE] = "Leave it: it already lies mostly on its user's node.",
    [MW_PATTERN_PARTITIONED] = "Leave it: each part already lies mostly on its user's node.",
    [MW_PATTERN_SHARED] = "Leave it: all threads use all of it, and no node is overloaded.",
    [MW_PATTERN_READ_MOSTLY] = "Leave it: no node is overloaded. Only a copy on each node would do better.",
    [MW_PATTERN_TRUE_SHARING] =
        ("Neither placement nor padding helps: threads write the same bytes. Only sharing "
         "less would, such as a sum for each thread."),
};

const char *mw_advice_summary(const struct mw_diagnosis *diagnosis, const struct mw_advice *advice)
{
    if (advice->action != MW_ACTION_NONE)
        return remedies[advice->action];
    bool hangs_on_pages = advice->pattern >= MW_PATTERN_PRIVATE && advice->pattern <= MW_PATTERN_READ_MOSTLY;
    if (hangs_on_pages && advice->usage.placed < advice->usage.points->len / 2)
        return "No advice: where its pages lie is not known. See 'memwatch doctor'.";
    if (hangs_on_pages && diagnosis->profile->nodes->count == 1)
        return "Leave it: on one node all memory is local.";
    return reasons_to_leave[advice->pattern];
}

static void tell_store(GPtrArray *sentences, const struct mw_profile *profile, const struct mw_usage *usage)
{
    g_autofree char *place = mw_frame_label(mw_symbols_frame(profile->symbols, usage->store->frame));
    SAY(sentences, "%u threads use the same pages, which are also written, as in %s.", usage->workers, place);
}

static void tell_layout(GPtrArray *sentences, const struct mw_profile *profile,
                        const struct mw_advice *advice)
{
    const struct mw_ownership *ownership = &advice->ownership;
    unsigned workers = advice->usage.workers;
    switch (ownership->layout) {
    case MW_LAYOUT_ONE_USER:
        SAY(sentences, "%s of its use is by %s.", PERCENT(ownership->affinity),
            advice->usage.top_worker < ownership->affinity ? "the threads of one node" : "one thread");
        break;
    case MW_LAYOUT_OWN_BLOCKS:
        SAY(sentences, "Each of %u threads uses blocks of its own.", workers);
        break;
    case MW_LAYOUT_STRETCHES:
        SAY(sentences, "Each of %u threads works on its own part.", workers);
        break;
    case MW_LAYOUT_CYCLIC:
        SAY(sentences, "%u threads take turns of about %s.", workers,
            mw_cell_bytes(ownership->period_bytes / workers).text);
        break;
    default:
        if (advice->pattern == MW_PATTERN_READ_MOSTLY)
            SAY(sentences, "%u threads read the same pages, and next to no writes were sampled after set-up.",
                workers);
        else if (advice->usage.store)
            tell_store(sentences, profile, &advice->usage);
        else
            SAY(sentences, "%u threads use the same pages; %s of samples are of data being written.", workers,
                PERCENT(advice->usage.written));
    }
}

static void tell_touch(GPtrArray *sentences, const struct mw_profile *profile, const struct mw_advice *advice)
{
    const struct mw_access *touch = advice->usage.touch;
    g_autofree char *place = touch->touch_frame == MW_NO_INDEX
                                 ? g_strdup("an unknown line")
                                 : mw_frame_label(mw_symbols_frame(profile->symbols, touch->touch_frame));
    if (touch->cause == MW_CAUSE_POLICY)
        SAY(sentences, "A memory policy put its pages where they are; it has to go first.");
    else if (advice->action == MW_ACTION_PIN)
        SAY(sentences, "%s of its remote samples are on pages that the same thread placed from another node.",
            PERCENT(advice->usage.self_touched));
    else if (touch->cause == MW_CAUSE_RECYCLED)
        SAY(sentences, "The allocator recycled pages that thread %u had touched in %s; fresh ones need mmap.",
            touch->toucher, place);
    else
        SAY(sentences, "Thread %u touched its pages first, in %s.", touch->toucher, place);
}

static void tell_placement(GPtrArray *sentences, const struct mw_profile *profile,
                           const struct mw_advice *advice)
{
    const struct mw_usage *usage = &advice->usage;
    tell_layout(sentences, profile, advice);
    if (usage->placed)
        SAY(sentences, "After set-up it is %s remote, and node %u serves %s of it.", PERCENT(usage->remote),
            profile->nodes->list[usage->busiest_node].id, PERCENT(usage->busiest));
    if (advice->action == MW_ACTION_NONE)
        return;
    if (usage->touch)
        tell_touch(sentences, profile, advice);
    if (usage->strayed >= NOTABLE_SHARE)
        SAY(sentences, "Threads move: %s of samples were taken away from their thread's usual node.",
            PERCENT(usage->strayed));
    if (advice->action == MW_ACTION_REPLICATE)
        SAY(sentences, "The part in use is about %s, for each copy.", mw_cell_bytes(usage->hot_bytes).text);
}

static void tell_field(GPtrArray *sentences, const struct mw_profile *profile, const struct mw_advice *advice,
                       const struct mw_field *field)
{
    const struct mw_access *access = field->example;
    g_autofree char *place = mw_frame_label(mw_symbols_frame(profile->symbols, access->frame));
    g_autofree char *owner =
        field->object == advice->object ? g_strdup("") : g_strdup_printf(", in %s", field->object->name);
    SAY(sentences, "Byte %" PRIu64 " of the line (offset %" PRIu64 "%s) is %s by thread %u%s in %s.",
        access->address % MW_LINE_BYTES, access->offset, owner, field->is_written ? "written" : "read",
        access->thread, field->has_one_user ? "" : " and others", place);
}

static void tell_false_sharing(GPtrArray *sentences, const struct mw_profile *profile,
                               const struct mw_advice *advice)
{
    const GArray *fields = advice->contention.worst_line;
    if (advice->turn_bytes > 0)
        SAY(sentences,
            "%u threads take turns of %.0f bytes, so each line has several writers; longer turns would do.",
            advice->usage.workers, advice->turn_bytes);
    if (!fields)
        return;
    const struct mw_field *first = (const struct mw_field *)fields->data;
    uint64_t address = first->example->address - first->example->address % MW_LINE_BYTES;
    if (advice->contention.false_lines > 1)
        SAY(sentences,
            "Threads use different bytes of %u cache lines at once; the worst is at 0x%" PRIx64 ".",
            advice->contention.false_lines, address);
    else
        SAY(sentences, "Threads use different bytes of the cache line at 0x%" PRIx64 " at once.", address);
    for (guint i = 0; i < MIN(fields->len, MOST_FIELDS); i++)
        tell_field(sentences, profile, advice, first + i);
}

static void tell_cache(GPtrArray *sentences, const struct mw_diagnosis *diagnosis,
                       const struct mw_usage *usage)
{
    if (usage->missed >= 0)
        SAY(sentences, "The hardware says that caches served %s of its samples.", PERCENT(1 - usage->missed));
    else
        SAY(sentences, "Its hot part is about %s; up to %s counts as cached.",
            mw_cell_bytes(usage->hot_bytes).text, mw_cell_bytes(diagnosis->cache_bytes).text);
}

GPtrArray *mw_advice_evidence(const struct mw_diagnosis *diagnosis, const struct mw_advice *advice)
{
    const struct mw_profile *profile = diagnosis->profile;
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (!advice->usage.points)
        return sentences;
    if (advice->pattern == MW_PATTERN_FEW_SAMPLES || advice->pattern == MW_PATTERN_NEGLIGIBLE)
        SAY(sentences, "After set-up it has %s of the run's %s samples.",
            mw_cell_count(advice->usage.samples).text, mw_cell_count((double)profile->samples).text);
    else if (advice->pattern == MW_PATTERN_CACHE_RESIDENT)
        tell_cache(sentences, diagnosis, &advice->usage);
    else if (advice->pattern == MW_PATTERN_FALSE_SHARING)
        tell_false_sharing(sentences, profile, advice);
    else if (advice->pattern == MW_PATTERN_TRUE_SHARING)
        SAY(sentences, "%u threads use and write a hot part of about %s.", advice->usage.workers,
            mw_cell_bytes(advice->usage.hot_bytes).text);
    else
        tell_placement(sentences, profile, advice);
    return sentences;
}

static char *verdict_to_act(const struct mw_diagnosis *diagnosis)
{
    const struct mw_advice *first = diagnosis->examined->pdata[0];
    unsigned count = 0;
    for (guint i = 0; i < diagnosis->examined->len; i++) {
        const struct mw_advice *advice = diagnosis->examined->pdata[i];
        count += advice->action != MW_ACTION_NONE;
        first = advice->stake > first->stake ? advice : first;
    }
    return g_strdup_printf(
        "Worth acting: %s of samples are remote or contended accesses to %u object%s with a "
        "remedy. Start with %s for %s.",
        PERCENT(diagnosis->stake), count, count == 1 ? "" : "s", mw_action_names[first->action],
        first->object->name);
}

static char *verdict_to_leave(const struct mw_diagnosis *diagnosis)
{
    const struct mw_profile *profile = diagnosis->profile;
    for (guint i = 0; i < diagnosis->examined->len; i++) {
        const struct mw_advice *advice = diagnosis->examined->pdata[i];
        double share = (double)advice->object->count / (double)profile->samples;
        if (advice->pattern == MW_PATTERN_TRUE_SHARING && share >= NOTABLE_SHARE)
            return g_strdup_printf(
                "Leave placement as it is. But %s of samples are on %s, which threads write in "
                "common: only sharing less would help.",
                PERCENT(share), advice->object->name);
    }
    double remote = (double)profile->counts[MW_REMOTE] / (double)profile->samples;
    return g_strdup_printf(
        "Leave it: %s of all samples are remote%s.", PERCENT(remote),
        remote < NOTABLE_SHARE ? "" : ", but on data that is cached, evenly spread or of little weight");
}

char *mw_diagnosis_verdict(const struct mw_diagnosis *diagnosis)
{
    const struct mw_profile *profile = diagnosis->profile;
    if (diagnosis->worth == MW_WORTH_ACTING)
        return verdict_to_act(diagnosis);
    if (diagnosis->worth == MW_WORTH_NOTHING)
        return verdict_to_leave(diagnosis);
    if (diagnosis->unresolved > MW_MOST_UNRESOLVED && profile->samples >= MW_LEAST_RUN_SAMPLES)
        return g_strdup("Cannot tell: too many samples are accesses whose address was not found.");
    if (!profile->attributed)
        return g_strdup("Cannot tell: no access to an object was sampled.");
    if (profile->samples < MW_LEAST_RUN_SAMPLES)
        return g_strdup("Cannot tell: too few samples. Run for longer, or raise MEMWATCH_RATE.");
    if (profile->counts[MW_UNPLACED] > profile->addressed / 2)
        return g_strdup("Cannot tell: where the pages lie is not known. See 'memwatch doctor'.");
    return g_strdup_printf(
        "Cannot tell: %s of samples are remote, in objects that each have too few to judge. Run for "
        "longer, or merge call paths with a lower MEMWATCH_DEPTH.",
        PERCENT(diagnosis->unexamined));
}
