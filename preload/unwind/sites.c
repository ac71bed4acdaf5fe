#include "unwind/sites.h"

#include "heap/sparse.h"
#include "mw_codec.h"
#include "os/clock.h"

#define FIRST_INDEX_BITS 10
#define MOST_TRIES 256
#define STORE_LEAVES 1024
#define NUMBER_BYTES 10
#define REGION_SHIFT 17

struct site {
    uint64_t hash, time_ns;
    uint64_t regions; /* region_bit of each frame, so that dlclose need not unpack every site */
    uint8_t kind, flags, depth;
    bool is_stale, has_name;
    uint8_t bytes[]; /* each frame as its difference from the one before, then the name */
};

/* The index's address << 8 | the bits of its size. An entry is a hash, shifted left over its site. */
static uint64_t index_link;
static struct site **by_number;
static uint32_t numbers_taken = 1;
static void *store_leaves[STORE_LEAVES];
static uintptr_t store_used;

/* Returns the entry that has this hash or the free one for it, and what it held; nullptr if there is neither.
 */
MW_INLINE uint64_t *entry_for(uint64_t link, uint64_t hash, uint64_t *held)
{
    uint64_t *entry = (uint64_t *)(link >> 8) + (hash >> (64 - (uint8_t)link));
    for (const uint64_t *end = entry + MOST_TRIES; entry < end; entry++)
        if (!(*held = MW_LOAD(*entry)) || (*held ^ hash << MW_SITE_BITS) < MW_MAX_SITES)
            return entry;
    *held = 0;
    return nullptr;
}

uint32_t mw_site_find(uint64_t hash)
{
    uint64_t held;
    entry_for(MW_LOAD(index_link), hash, &held);
    return held % MW_MAX_SITES;
}

/* Returns the site that the hash leads to afterwards. */
static uint32_t enter(uint64_t link, uint64_t hash, uint32_t number)
{
    uint64_t held, *entry;
    /* Release: pairs with entry_for, so that whoever finds a site sees it whole. */
    while ((entry = entry_for(link, hash, &held)) && !(held % MW_MAX_SITES))
        if (__atomic_compare_exchange_n(entry, &held, hash << MW_SITE_BITS | number, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return number;
    return entry ? held % MW_MAX_SITES : number;
}

static size_t index_bytes(uint64_t link)
{
    return (((size_t)1 << (uint8_t)link) + MOST_TRIES) * sizeof(uint64_t);
}

/* The old index stays mapped but empty. Whoever is still reading it finds the site when adding it again. */
static bool grow_index(uint64_t old_link)
{
    uint64_t link = old_link ? (uint8_t)old_link + 1 : FIRST_INDEX_BITS;
    void *entries = mw_map(index_bytes(link));
    if (!entries)
        return false;
    link |= (uint64_t)(uintptr_t)entries << 8;
    for (uint32_t number = 1; number < mw_sites_count(); number++) {
        const struct site *site = MW_LOAD(by_number[number]);
        if (site && !MW_LOAD(site->is_stale))
            enter(link, site->hash, number);
    }
    if (!__atomic_compare_exchange_n(&index_link, &old_link, link, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        mw_unmap(entries, index_bytes(link));
    else if (old_link)
        mw_wipe((void *)(old_link >> 8), index_bytes(old_link));
    return true;
}

static void *take_room(size_t bytes)
{
    uintptr_t at;
    bytes = (bytes + 7) & ~(size_t)7;
    do
        at = __atomic_fetch_add(&store_used, bytes, __ATOMIC_RELAXED);
    while (at % MW_LEAF_ITEMS + bytes > MW_LEAF_ITEMS);
    return at / MW_LEAF_ITEMS < STORE_LEAVES ? mw_sparse_make(store_leaves, at, 1) : nullptr;
}

static uint64_t region_bit(uintptr_t address)
{
    return (uint64_t)1 << ((address >> REGION_SHIFT) * MW_GOLDEN >> 58);
}

static uint8_t *put_frame(uint8_t *out, const uintptr_t *frames, unsigned index)
{
    return mw_put_number(out, mw_zigzag(frames[index] - (index ? frames[index - 1] : 0)));
}

static struct site *store(uint64_t hash, const struct mw_site_shape *shape)
{
    uint8_t trial[NUMBER_BYTES];
    size_t name_bytes = shape->name ? strnlen(shape->name, MW_MAX_TEXT_BYTES) : 0, frame_bytes = 0;
    for (unsigned i = 0; i < shape->depth; i++)
        frame_bytes += put_frame(trial, shape->frames, i) - trial;
    struct site *site =
        take_room(offsetof(struct site, bytes) + frame_bytes + (shape->name ? name_bytes + 1 : 0));
    if (!site)
        return nullptr;
    *site =
        (struct site){ hash, mw_now_ns(), 0, shape->kind, shape->flags, shape->depth, false, shape->name };
    uint8_t *out = site->bytes;
    for (unsigned i = 0; i < shape->depth; i++) {
        out = put_frame(out, shape->frames, i);
        site->regions |= region_bit(shape->frames[i]);
    }
    if (name_bytes)
        memcpy(out, shape->name, name_bytes);
    return site;
}

uint32_t mw_site_add(uint64_t hash, const struct mw_site_shape *shape)
{
    struct site *site = mw_sites_count() < MW_MAX_SITES ? store(hash, shape) : nullptr;
    uint32_t number = site ? __atomic_fetch_add(&numbers_taken, 1, __ATOMIC_RELAXED) : MW_MAX_SITES;
    if (number >= MW_MAX_SITES)
        return MW_OVERFLOW_SITE;
    MW_STORE(by_number[number], site);
    uint64_t link = MW_LOAD(index_link);
    if (number > (1u << (uint8_t)link) / 3 * 2)
        grow_index(link);
    return enter(MW_LOAD(index_link), hash, number);
}

static uint64_t derived_hash(uint32_t base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                             const char *name)
{
    const uint64_t parts[] = { base, routine, kind, flags, !name };
    uint64_t hash = MW_GOLDEN;
    for (size_t i = 0; i < MW_COUNT(parts); i++)
        hash = (hash ^ hash >> 32 ^ parts[i]) * MW_GOLDEN;
    for (; name && *name; name++)
        hash = (hash ^ hash >> 32 ^ (uint8_t)*name) * MW_GOLDEN;
    return hash;
}

uint32_t mw_site_derived(uint32_t base, enum mw_site_kind kind)
{
    return mw_site_find(derived_hash(base, 0, kind, 0, nullptr));
}

uint32_t mw_site_derive(uint32_t base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                        const char *name)
{
    uint64_t hash = derived_hash(base, routine, kind, flags, name);
    uint32_t found = mw_site_find(hash);
    if (found)
        return found;
    if (name && mw_sites_count() > MW_MAX_SITES - MW_SITES_KEPT_FOR_DERIVING / 2)
        return mw_site_derive(base, routine, kind, flags & ~MW_SITE_NAMED, nullptr);
    struct mw_site_record from = { .depth = routine != 0, .frames = { routine } };
    if (base)
        mw_site_describe(base, &from);
    return mw_site_add(hash, &(struct mw_site_shape){ kind, flags | (from.flags & MW_SITE_CUT), from.depth,
                                                      from.frames, name });
}

bool mw_sites_start(void)
{
    by_number = mw_map(MW_MAX_SITES * sizeof(struct site *));
    return by_number && grow_index(0) &&
           mw_site_derive(0, 0, MW_SITE_ALLOCATOR, 0, nullptr) == MW_ALLOCATOR_SITE &&
           mw_site_derive(0, 0, MW_SITE_HEAP, MW_SITE_NAMED | MW_SITE_CUT, "(call paths past the limit)") ==
               MW_OVERFLOW_SITE;
}

uint32_t mw_sites_count(void)
{
    uint32_t taken = MW_LOAD(numbers_taken);
    return taken < MW_MAX_SITES ? taken : MW_MAX_SITES;
}

const char *mw_site_describe(uint32_t number, struct mw_site_record *record)
{
    static const struct site unfinished;
    const struct site *site = MW_LOAD(by_number[number]);
    site = site ? site : &unfinished;
    *record = (struct mw_site_record){ number, site->kind, site->flags, site->time_ns, site->depth, { 0 } };
    const uint8_t *at = site->bytes;
    uint64_t frame = 0, difference = 0;
    for (unsigned i = 0; i < site->depth && mw_get_number(&at, at + NUMBER_BYTES, &difference); i++)
        record->frames[i] = frame += mw_unzigzag(difference);
    return site->has_name ? (const char *)at : nullptr;
}

bool mw_site_passes_through(uint32_t site, uintptr_t start, uintptr_t end)
{
    struct mw_site_record record;
    mw_site_describe(site, &record);
    for (unsigned i = 0; i < record.depth; i++)
        if (record.frames[i] >= start && record.frames[i] < end)
            return true;
    return false;
}

void mw_sites_forget(uintptr_t start, uintptr_t end)
{
    uint64_t regions = region_bit(end - 1);
    for (uintptr_t at = start; at < end; at += 1u << REGION_SHIFT)
        regions |= region_bit(at);
    for (uint32_t number = 1; number < mw_sites_count(); number++) {
        struct site *site = MW_LOAD(by_number[number]);
        if (!site || !(site->regions & regions) || site->is_stale ||
            !mw_site_passes_through(number, start, end))
            continue;
        MW_STORE(site->is_stale, true);
        uint64_t held, *entry = entry_for(MW_LOAD(index_link), site->hash, &held);
        if (held) /* the hash stays, so that entries beyond it are still found */
            MW_STORE(*entry, held - held % MW_MAX_SITES);
    }
}
