#include "analysis/placement.h"

/* glibc gives a block this large a mapping of its own, and puts a header of this size before it. */
#define MMAP_THRESHOLD_BYTES (128 << 10)
#define CHUNK_HEADER_BYTES 16
/* How long before a block's birth the allocator may have touched it on its behalf, as calloc does. */
#define ALLOCATOR_SLACK_NS 1000000
#define ALLOCATOR_NS_PER_BYTE 2

void mw_placer_init(struct mw_placer *placer, const struct mw_profile *profile, struct mw_segments *segments)
{
    placer->profile = profile;
    placer->segments = segments;
    placer->touches = mw_touches_new(profile->trace, segments, profile->nodes->real_count > 1);
    placer->policies = mw_policies_new(profile->trace, profile->nodes);
}

void mw_placer_clear(struct mw_placer *placer)
{
    mw_touches_free(placer->touches);
    mw_policies_free(placer->policies);
}

static bool is_own_mapping(const struct mw_page_query *query, const struct mw_site *site)
{
    if (!site || site->kind == MW_SITE_MMAP || site->kind == MW_SITE_FILE)
        return site;
    return site->kind == MW_SITE_HEAP && query->block_bytes >= MMAP_THRESHOLD_BYTES &&
           query->block_start % query->image->record.page_bytes == CHUNK_HEADER_BYTES;
}

/* A fault inside a system call has no instruction, but the top of the stack may tell who made the call. */
static uint32_t touch_frame(const struct mw_placer *placer, const struct mw_touch *touch)
{
    bool is_call = !touch->ip || touch->kind == MW_TOUCH_POPULATED || touch->kind == MW_TOUCH_READ_INTO;
    uint64_t ip = touch->ip ? touch->ip : touch->caller;
    if (!ip)
        return MW_NO_INDEX;
    return mw_symbols_line(placer->profile->symbols, touch->seat.thread->image, touch->time_ns, ip - is_call,
                           is_call ? 0 : touch->caller);
}

static enum mw_cause cause_of(const struct mw_placer *placer, struct mw_evidence evidence, uint32_t frame,
                              const struct mw_page_query *query)
{
    const struct mw_touch *touch = evidence.touch;
    if (!evidence.certain)
        return MW_CAUSE_INFERRED;
    if (query->window || touch->end_ns >= query->born_ns || touch->kind == MW_TOUCH_POPULATED)
        return MW_CAUSE_FIRST_TOUCH;
    /* The pages of a mapping that is older than its block were kept by realloc or mremap. */
    if (query->own_mapping)
        return MW_CAUSE_FIRST_TOUCH;
    bool by_allocator = frame == MW_NO_INDEX ||
                        mw_symbols_frame(placer->profile->symbols, frame)->origin == MW_ORIGIN_RUNTIME;
    uint64_t slack_ns = ALLOCATOR_SLACK_NS + ALLOCATOR_NS_PER_BYTE * query->block_bytes;
    return by_allocator && query->born_ns - touch->end_ns <= slack_ns ? MW_CAUSE_FIRST_TOUCH
                                                                      : MW_CAUSE_RECYCLED;
}

/* Returns the node that the evidence implies. */
static uint8_t explain(const struct mw_placer *placer, const struct mw_page_query *query,
                       struct mw_evidence evidence, struct mw_access *access)
{
    uint8_t node = mw_policies_node(placer->policies, query, evidence.touch);
    access->toucher = evidence.touch->seat.thread->index;
    access->touch_frame = touch_frame(placer, evidence.touch);
    access->cause =
        node != MW_NO_NODE ? MW_CAUSE_POLICY : cause_of(placer, evidence, access->touch_frame, query);
    return node != MW_NO_NODE ? node : mw_nodes_of_seat(placer->profile->nodes, &evidence.touch->seat);
}

/*
 * With no evidence at all, the page was touched before its thread was watched: a worker's stack by the thread
 * that uses it, and anything else by the first thread, at start-up.
 */
static uint8_t presume(const struct mw_placer *placer, const struct mw_page_query *query,
                       const struct mw_thread *thread, const struct mw_site *site, struct mw_access *access)
{
    const struct mw_image *image = thread->image;
    if (!(image->record.flags & MW_PROCESS_TOUCHES) || (thread->record.flags & MW_THREAD_NO_TOUCHES))
        return MW_NO_NODE;
    bool is_private = query->is_stack ? site->depth > 0 : site && site->kind == MW_SITE_TLS;
    struct mw_touch touch = { .time_ns = query->time_ns,
                              .end_ns = query->time_ns,
                              .seat = { is_private ? thread : image->first_thread, MW_MAX_CPUS, MW_UNPINNED },
                              .page_bytes = image->record.page_bytes };
    uint8_t node = explain(placer, query, (struct mw_evidence){ .touch = &touch }, access);
    return touch.seat.thread == thread && access->cause != MW_CAUSE_POLICY ? access->cpu_node : node;
}

/* Which page of an interleaved range goes to which node cannot be worked out, only how many do. */
static bool is_settled(const struct mw_page_query *query, const struct mw_access *access)
{
    return (access->cause == MW_CAUSE_FIRST_TOUCH || access->cause == MW_CAUSE_RECYCLED) &&
           !mw_host_balances(query->image->host);
}

static enum mw_locality locality_of(const struct mw_nodes *nodes, const struct mw_access *access)
{
    if (access->cpu_node == MW_NO_NODE || access->page_node == MW_NO_NODE)
        return MW_UNPLACED;
    if (access->cpu_node == access->page_node)
        return MW_LOCAL;
    return nodes->list[access->page_node].is_tier ? MW_TIER : MW_REMOTE;
}

void mw_placer_place(const struct mw_placer *placer, const struct mw_site *site, struct mw_access *access)
{
    const struct mw_nodes *nodes = placer->profile->nodes;
    const struct mw_thread *thread = placer->profile->trace->threads->pdata[access->thread];
    struct mw_page_query query = { .image = thread->image,
                                   .address = access->address,
                                   .time_ns = thread->image->host->origin_ns + access->time_ns,
                                   .block_start = access->address - access->offset,
                                   .block_bytes = access->block_bytes,
                                   .born_ns = access->born_ns };
    query.window = mw_segments_window(placer->segments, query.image, query.address, query.time_ns);
    query.is_stack = site && site->kind == MW_SITE_STACK;
    query.own_mapping = is_own_mapping(&query, site);
    struct mw_evidence evidence = mw_touches_find(placer->touches, &query);
    access->toucher = access->touch_frame = MW_NO_INDEX;
    uint8_t implied = evidence.touch ? explain(placer, &query, evidence, access) : MW_NO_NODE;
    if (nodes->placement == MW_PLACEMENT_PREDICTED)
        access->page_node =
            evidence.touch || evidence.is_lost ? implied : presume(placer, &query, thread, site, access);
    else if (access->page_node == MW_NO_NODE && is_settled(&query, access))
        access->page_node = implied;
    access->locality = locality_of(nodes, access);
}
