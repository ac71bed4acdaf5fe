#include "analysis/intake.h"

#include "analysis/objects.h"
#include "analysis/placement.h"
#include "analysis/traffic.h"
#include "cli/message.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2u << 20)
#define BATCH 64
#define PROGRESS_SAMPLES 65536

/* A sample on its way to its object. */
struct arrival {
    struct mw_access access;
    struct mw_object *object; /* nullptr while only the site is known */
    int site;
};

struct builder {
    struct mw_profile *profile;
    struct mw_segments *segments;
    struct mw_objects objects;
    struct mw_object ownerless;
    struct mw_traffic_counter *traffic;
    GHashTable *stores;     /* arrays of them by object, or by global, which only a sample makes an object */
    GHashTable *unresolved; /* samples by frame */
    size_t most_unresolved;
    struct arrival batch[BATCH];
    unsigned batched;
};

static bool selects(const struct mw_profile *profile, const struct mw_image *image, uint64_t time_ns)
{
    const struct mw_profile_options *options = &profile->options;
    uint64_t elapsed_ns = mw_host_elapsed_ns(image->host, time_ns);
    return elapsed_ns >= options->from_ns && (!options->to_ns || elapsed_ns < options->to_ns) &&
           mw_profile_selects(profile, image) &&
           (!options->phase || !g_strcmp0(options->phase, mw_image_phase(image, time_ns)));
}

/* One block in huge pages: filling 50,000 arrays at once is bound by TLB misses otherwise. */
static void reserve_accesses(struct mw_profile *profile)
{
    size_t total = 0;
    for (guint i = 0; i < profile->objects->len; i++)
        total += ((struct mw_object *)profile->objects->pdata[i])->capacity;
    struct mw_access *next = profile->store = g_new(struct mw_access, total + 1);
    size_t skipped = -(uintptr_t)next % HUGE_PAGE_BYTES;
    if (total * sizeof(*next) > skipped)
        madvise((char *)next + skipped, total * sizeof(*next) - skipped, MADV_HUGEPAGE);
    for (guint i = 0; i < profile->objects->len; i++) {
        struct mw_object *object = profile->objects->pdata[i];
        object->accesses = next;
        next += object->capacity;
    }
}

static void grow_accesses(struct mw_object *object)
{
    if (!object->owns_accesses)
        object->accesses = g_memdup2(object->accesses, object->count * sizeof(struct mw_access));
    object->owns_accesses = true;
    object->capacity += object->capacity / 2 + 1;
    object->accesses = g_renew(struct mw_access, object->accesses, object->capacity);
}

/* In batches, so that the cache misses of many samples overlap. */
static void deliver_batch(struct builder *builder)
{
    struct arrival *end = builder->batch + builder->batched;
    for (struct arrival *arrival = builder->batch; arrival < end; arrival++) {
        if (!arrival->object)
            arrival->object = builder->objects.of_site[arrival->site];
        __builtin_prefetch(&arrival->object->count);
    }
    for (const struct arrival *arrival = builder->batch; arrival < end; arrival++)
        if (arrival->object->count)
            __builtin_prefetch(arrival->object->accesses + arrival->object->count, 1);
    for (const struct arrival *arrival = builder->batch; arrival < end; arrival++) {
        struct mw_object *object = arrival->object;
        if (object->count == object->capacity)
            grow_accesses(object);
        object->accesses[object->count++] = arrival->access;
    }
    builder->batched = 0;
}

static struct mw_access access_of(const struct mw_seat *seat, const struct mw_sample_record *sample)
{
    struct mw_access access = { .time_ns = mw_host_elapsed_ns(seat->thread->image->host, sample->time_ns),
                                .address = sample->address,
                                .offset = sample->offset,
                                .block_bytes = sample->block_bytes,
                                .thread = seat->thread->index,
                                .born_ns = sample->born_us * 1000,
                                .flags = sample->flags,
                                .page_node = MW_NO_NODE,
                                .level = MW_LEVEL_UNKNOWN };
    if (sample->flags & MW_SAMPLE_HARDWARE) {
        access.latency = MIN(sample->latency, UINT16_MAX);
        access.level = mw_level_of(sample->data_src);
        access.event = sample->event % MW_MAX_EVENTS;
        access.tlb_known = mw_level_tlb_known(sample->data_src);
        access.tlb_miss = mw_level_tlb_miss(sample->data_src);
    }
    return access;
}

static struct mw_object *global_at(struct builder *builder, const struct mw_image *image,
                                   const struct mw_sample_record *sample, struct mw_access *access)
{
    if (sample->site || (sample->flags & MW_SAMPLE_LATE))
        return nullptr;
    const struct mw_global *global = mw_symbols_global(builder->profile->symbols, image, sample->time_ns,
                                                       sample->address, &access->offset);
    if (!global)
        return nullptr;
    access->block_bytes = global->bytes;
    return mw_objects_of_global(&builder->objects, global);
}

/* Shared memory belongs to the site that created it, and its offsets are the segment's. */
static int site_of(const struct builder *builder, const struct mw_image *image,
                   const struct mw_sample_record *sample, struct mw_access *access)
{
    int index = mw_image_site(image, sample->site);
    const struct mw_window *window =
        mw_segments_window(builder->segments, image, sample->address, sample->time_ns);
    if (index < 0 || !window || !window->segment->site)
        return index;
    const struct mw_site *site = builder->profile->trace->sites->pdata[index];
    if (site->kind == MW_SITE_POOL || (site->flags & MW_SITE_NAMED))
        return index;
    access->offset = mw_window_offset(window, sample->address);
    access->block_bytes = window->segment->bytes;
    return (int)window->segment->site->index;
}

static const struct arrival *take_access(struct builder *builder, const struct mw_seat *seat,
                                         const struct mw_sample_record *sample)
{
    struct mw_profile *profile = builder->profile;
    const struct mw_image *image = seat->thread->image;
    struct arrival *arrival = &builder->batch[builder->batched++];
    arrival->access = access_of(seat, sample);
    arrival->access.cpu_node = profile->threads[seat->thread->index].node;
    if (profile->nodes->placement == MW_PLACEMENT_MEASURED && sample->node_plus_1 &&
        !(sample->flags & MW_SAMPLE_LATE))
        arrival->access.page_node = mw_nodes_of_id(profile->nodes, sample->node_plus_1 - 1);
    arrival->site = site_of(builder, image, sample, &arrival->access);
    arrival->object = arrival->site < 0 ? global_at(builder, image, sample, &arrival->access) : nullptr;
    if (arrival->site >= 0 || arrival->object) {
        uint64_t ip = sample->ip - ((sample->flags & MW_SAMPLE_IP_AFTER) != 0);
        arrival->access.frame = mw_symbols_line(profile->symbols, image, sample->time_ns, ip, sample->caller);
        profile->attributed++;
    } else {
        arrival->object = &builder->ownerless;
    }
    return arrival;
}

static void take_turn(struct builder *builder, const struct mw_thread *thread,
                      const struct mw_sample_record *sample, const struct arrival *arrival)
{
    struct mw_profile *profile = builder->profile;
    uint32_t loop =
        mw_symbols_line(profile->symbols, thread->image, sample->time_ns, sample->ip - sample->into_loop, 0);
    struct mw_object *object = nullptr;
    if (arrival)
        object = arrival->object ? arrival->object : builder->objects.of_site[arrival->site];
    mw_traffic_add(builder->traffic, thread->index, profile->threads[thread->index].samples, loop, sample,
                   object);
}

static void take_unresolved(struct builder *builder, const struct mw_image *image,
                            const struct mw_sample_record *sample)
{
    struct mw_profile *profile = builder->profile;
    uint32_t frame = mw_symbols_line(profile->symbols, image, sample->time_ns, sample->ip, 0);
    size_t here = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->unresolved, GUINT_TO_POINTER(frame))) + 1;
    g_hash_table_insert(builder->unresolved, GUINT_TO_POINTER(frame), GSIZE_TO_POINTER(here));
    profile->unresolved++;
    if (here > builder->most_unresolved) {
        builder->most_unresolved = here;
        profile->unresolved_frame = frame;
    }
}

static void take_store(struct builder *builder, const struct mw_image *image,
                       const struct mw_sample_record *sample)
{
    struct mw_symbols *symbols = builder->profile->symbols;
    struct mw_sample_record target = { .time_ns = sample->time_ns,
                                       .address = sample->store_address,
                                       .site = sample->store_site };
    struct mw_access unused;
    int site = site_of(builder, image, &target, &unused);
    const void *owner =
        site >= 0 ? (const void *)builder->objects.of_site[site]
                  : mw_symbols_global(symbols, image, target.time_ns, target.address, &unused.offset);
    if (!owner)
        return;
    GArray *stores = g_hash_table_lookup(builder->stores, owner);
    if (!stores)
        g_hash_table_insert(builder->stores, (void *)owner,
                            stores = g_array_new(FALSE, FALSE, sizeof(struct mw_upcoming_store)));
    struct mw_upcoming_store store = { mw_host_elapsed_ns(image->host, sample->time_ns),
                                       mw_symbols_line(symbols, image, sample->time_ns,
                                                       sample->ip + sample->to_store, 0) };
    g_array_append_val(stores, store);
}

static void deliver_stores(const struct builder *builder)
{
    for (guint i = 0; i < builder->profile->objects->len; i++) {
        struct mw_object *object = builder->profile->objects->pdata[i];
        GArray *stores =
            g_hash_table_lookup(builder->stores, object->global ? (const void *)object->global : object);
        object->upcoming_stores = stores ? g_array_ref(stores) : nullptr;
    }
}

static void take_sample(const struct mw_seat *seat, const struct mw_sample_record *sample, void *context)
{
    struct builder *builder = context;
    struct mw_profile *profile = builder->profile;
    if (!selects(profile, seat->thread->image, sample->time_ns))
        return;
    struct mw_thread_load *load = &profile->threads[seat->thread->index];
    profile->samples++;
    load->samples++;
    load->node = mw_nodes_of_seat(profile->nodes, seat);
    const struct arrival *arrival = sample->address ? take_access(builder, seat, sample) : nullptr;
    if (!arrival && (sample->flags & MW_SAMPLE_UNRESOLVED))
        take_unresolved(builder, seat->thread->image, sample);
    if (sample->store_address)
        take_store(builder, seat->thread->image, sample);
    if (sample->flags & MW_SAMPLE_IN_LOOP)
        take_turn(builder, seat->thread, sample, arrival);
    if (builder->batched == BATCH)
        deliver_batch(builder);
}

static void count_access(struct mw_profile *profile, struct mw_object *object, const struct mw_access *access)
{
    object->counts[access->locality]++;
    object->latency += access->latency;
    object->remote_latency += access->locality == MW_REMOTE ? access->latency : 0;
    profile->addressed++;
    profile->hardware += (access->flags & MW_SAMPLE_HARDWARE) != 0;
    profile->levels[access->level]++;
    profile->counts[access->locality]++;
    profile->threads[access->thread].counts[access->locality]++;
    if (access->locality == MW_UNPLACED)
        return;
    profile->matrix[access->cpu_node * profile->nodes->count + access->page_node]++;
    profile->inferred +=
        profile->nodes->placement == MW_PLACEMENT_PREDICTED && access->cause == MW_CAUSE_INFERRED;
}

static void place_object(struct mw_profile *profile, const struct mw_placer *placer, struct mw_object *object)
{
    const struct mw_site *site = object->sites && object->sites->len ? object->sites->pdata[0] : nullptr;
    for (size_t i = 0; i < object->count; i++) {
        mw_placer_place(placer, site, &object->accesses[i]);
        count_access(profile, object, &object->accesses[i]);
        if (profile->addressed % PROGRESS_SAMPLES == 0)
            mw_progress("placing samples", (double)profile->addressed / (double)profile->samples);
    }
}

/* An object at a time, since its samples meet the same few touches. */
static void place_samples(struct builder *builder)
{
    struct mw_profile *profile = builder->profile;
    struct mw_placer placer;
    mw_placer_init(&placer, profile, builder->segments);
    for (guint i = 0; i < profile->objects->len; i++)
        place_object(profile, &placer, profile->objects->pdata[i]);
    place_object(profile, &placer, &builder->ownerless);
    mw_placer_clear(&placer);
}

void mw_intake_samples(struct mw_profile *profile)
{
    g_autoptr(GHashTable) unresolved = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) stores =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    struct builder builder = { .profile = profile,
                               .stores = stores,
                               .unresolved = unresolved,
                               .segments = mw_segments_new(profile->trace),
                               .traffic = mw_traffic_begin() };
    mw_objects_init(&builder.objects, profile, builder.segments);
    reserve_accesses(profile);
    mw_trace_each_sample(profile->trace, take_sample, &builder);
    mw_traffic_finish(builder.traffic);
    deliver_batch(&builder);
    deliver_stores(&builder);
    place_samples(&builder);
    g_free(builder.ownerless.accesses);
    mw_objects_finish(&builder.objects);
    mw_segments_free(builder.segments);
}
