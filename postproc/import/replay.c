#include "import/replay.h"

#include <sys/mman.h>

#define MISC_MMAP_BUILD_ID (1u << 14)

struct step {
    uint64_t time_ns, position;
};

struct player {
    struct mw_replay *replay;
    const struct mw_machine *machine;
    uint64_t recorded_unix_ns, lost_in_summary;
    GHashTable *live; /* pid -> image */
};

static void free_thread(void *data)
{
    struct mw_replay_thread *thread = data;
    g_free(thread->name);
    g_array_unref(thread->samples);
    g_free(thread);
}

static void free_image(void *data)
{
    struct mw_replay_image *image = data;
    g_free(image->executable);
    mw_space_free(image->space);
    g_ptr_array_unref(image->threads);
    g_hash_table_unref(image->threads_by_tid);
    g_free(image);
}

/* With its first sample, an image passes to the replay. */
static void retire_image(void *data)
{
    struct mw_replay_image *image = data;
    if (!image->samples)
        free_image(image);
}

static struct mw_replay_image *start_image(struct player *player, uint32_t pid, uint64_t time_ns,
                                           const struct mw_replay_image *parent)
{
    struct mw_replay_image *image = g_new0(struct mw_replay_image, 1);
    image->pid = pid;
    image->parent_pid = parent ? parent->pid : 0;
    image->start_ns = time_ns;
    image->executable = g_strdup(parent ? parent->executable : nullptr);
    image->space = mw_space_new(player->replay->regions, parent ? parent->space : nullptr);
    image->threads = g_ptr_array_new_with_free_func(free_thread);
    image->threads_by_tid = g_hash_table_new(nullptr, nullptr);
    g_hash_table_insert(player->live, GUINT_TO_POINTER(pid), image);
    return image;
}

static struct mw_replay_image *image_of(struct player *player, uint32_t pid, uint64_t time_ns)
{
    struct mw_replay_image *image = g_hash_table_lookup(player->live, GUINT_TO_POINTER(pid));
    return image ? image : start_image(player, pid, time_ns, nullptr);
}

static struct mw_replay_thread *thread_of(struct mw_replay_image *image, uint32_t tid)
{
    struct mw_replay_thread *thread = g_hash_table_lookup(image->threads_by_tid, GUINT_TO_POINTER(tid));
    if (thread)
        return thread;
    thread = g_new0(struct mw_replay_thread, 1);
    thread->tid = tid;
    thread->samples = g_array_new(FALSE, FALSE, sizeof(struct mw_replay_sample));
    g_ptr_array_add(image->threads, thread);
    g_hash_table_insert(image->threads_by_tid, GUINT_TO_POINTER(tid), thread);
    return thread;
}

/* For a process that was running already, perf makes up a fork without a time, and then lists its mappings.
 */
static void play_fork(struct player *player, struct mw_perf_entry *entry)
{
    uint32_t pid = mw_cursor_u32(&entry->body), parent_pid = mw_cursor_u32(&entry->body);
    if (pid != parent_pid && entry->sample.time)
        start_image(player, pid, entry->sample.time,
                    g_hash_table_lookup(player->live, GUINT_TO_POINTER(parent_pid)));
}

/* Frees what a process without samples holds. Its other threads may outlive the first. */
static void play_exit(struct player *player, struct mw_perf_entry *entry)
{
    uint32_t pid = mw_cursor_u32(&entry->body);
    mw_cursor_u32(&entry->body);
    uint32_t tid = mw_cursor_u32(&entry->body);
    struct mw_replay_image *image = g_hash_table_lookup(player->live, GUINT_TO_POINTER(pid));
    if (image && pid == tid && !image->samples && image->threads->len <= 1)
        g_hash_table_remove(player->live, GUINT_TO_POINTER(pid));
}

static void play_name(struct player *player, struct mw_perf_entry *entry)
{
    uint32_t pid = mw_cursor_u32(&entry->body), tid = mw_cursor_u32(&entry->body);
    struct mw_replay_image *image = image_of(player, pid, entry->sample.time);
    if (entry->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        uint32_t parent_pid = image->parent_pid;
        image = start_image(player, pid, entry->sample.time, nullptr);
        image->parent_pid = parent_pid;
    }
    struct mw_replay_thread *thread = thread_of(image, tid);
    g_free(thread->name);
    thread->name = mw_cursor_text(entry->body);
}

static const struct mw_layout *layout_at(struct player *player, const char *path, const char *build_id)
{
    if (!build_id)
        build_id = g_hash_table_lookup(player->machine->build_ids, path);
    g_autofree char *key = g_strconcat(build_id ? build_id : "", " ", path, nullptr);
    struct mw_layout *layout = g_hash_table_lookup(player->replay->layouts, key);
    if (!layout) {
        layout = mw_layout_open(path, build_id, player->recorded_unix_ns);
        g_hash_table_insert(player->replay->layouts, g_steal_pointer(&key), layout);
    }
    return layout;
}

static void play_mmap(struct player *player, struct mw_perf_entry *entry)
{
    struct {
        uint32_t pid, tid;
        uint64_t start, bytes, file_offset;
    } place;
    struct {
        uint8_t id_bytes, reserved[3], id[20]; /* or the device and inode */
        uint32_t protection, flags;
    } more = {};
    unsigned misc = entry->header.misc;
    mw_cursor_copy(&entry->body, &place, sizeof(place));
    if (entry->header.type == PERF_RECORD_MMAP2)
        mw_cursor_copy(&entry->body, &more, sizeof(more));
    if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
        place.start + place.bytes <= place.start)
        return;

    g_autofree char *path = mw_cursor_text(entry->body);
    g_autofree char *build_id =
        misc & MISC_MMAP_BUILD_ID ? mw_build_id_hex(more.id, MIN(more.id_bytes, sizeof(more.id))) : nullptr;
    struct mw_replay_image *image = image_of(player, place.pid, entry->sample.time);
    struct mw_mmap mmap = {
        entry->sample.time,      place.start, place.start + place.bytes, place.file_offset, path,
        more.flags & MAP_SHARED, nullptr
    };
    if (!(misc & PERF_RECORD_MISC_MMAP_DATA) && path[0] == '/' && path[1] != '/') {
        mmap.layout = layout_at(player, path, build_id);
        if (!image->executable)
            image->executable = g_strdup(path);
    }
    mw_space_map(image->space, &mmap);
}

uint64_t mw_replay_node_plus_1(const struct mw_machine *machine, const struct mw_perf_entry *entry)
{
    if (machine->nodes < 2 || !(entry->event->attr.sample_type & PERF_SAMPLE_CPU))
        return 0;
    return mw_machine_node_plus_1(machine, entry->sample.physical_address);
}

/* Page faults and tracepoints can carry addresses too, but they do not sample accesses. */
static bool is_memory_sample(const struct mw_perf_entry *entry)
{
    uint32_t type = entry->event->attr.type;
    return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT &&
           mw_perf_is_access(&entry->sample);
}

static void play_sample(struct player *player, const struct mw_perf_entry *entry, uint64_t position)
{
    struct mw_replay *replay = player->replay;
    if (!is_memory_sample(entry)) {
        replay->unusable++;
        return;
    }
    struct mw_replay_image *image = image_of(player, entry->sample.pid, entry->sample.time);
    struct mw_replay_sample sample = { .position = position };
    sample.region = mw_space_owner(image->space, entry->sample.address, &sample.offset);
    g_array_append_val(thread_of(image, entry->sample.tid)->samples, sample);
    if (!image->samples++) {
        g_ptr_array_add(replay->images, image);
        if (!image->start_ns) /* it ran before perf did */
            image->start_ns = entry->sample.time;
    }
    image->end_ns = entry->sample.time;
    replay->samples++;
    replay->addressed += entry->sample.address != 0;
    replay->placed += mw_replay_node_plus_1(player->machine, entry) != 0;
}

static void play(struct player *player, struct mw_perf_entry *entry, uint64_t position)
{
    uint64_t *losses = player->replay->losses;
    switch (entry->header.type) {
    case PERF_RECORD_SAMPLE:
        play_sample(player, entry, position);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        play_mmap(player, entry);
        break;
    case PERF_RECORD_COMM:
        play_name(player, entry);
        break;
    case PERF_RECORD_FORK:
        play_fork(player, entry);
        break;
    case PERF_RECORD_EXIT:
        play_exit(player, entry);
        break;
    case PERF_RECORD_LOST:
        mw_cursor_u64(&entry->body);
        losses[MW_LOSS_SAMPLES] += mw_cursor_u64(&entry->body);
        break;
    case PERF_RECORD_LOST_SAMPLES: /* one without a time is perf's closing summary of the LOST records */
        *(entry->sample.time ? &losses[MW_LOSS_COLLIDED] : &player->lost_in_summary) +=
            mw_cursor_u64(&entry->body);
        break;
    case PERF_RECORD_THROTTLE:
        losses[MW_LOSS_THROTTLED]++;
        break;
    default:
        break;
    }
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* The file holds one CPU's records after another's, so a sample can precede its mapping. */
static GArray *sort_records(const struct mw_perf_file *file, bool *cut)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    struct mw_perf_entry entry;
    uint64_t position = 0;
    for (; mw_perf_file_read(file, position, &entry); position += entry.header.size) {
        struct step step = { entry.sample.time, position };
        g_array_append_val(steps, step);
    }
    *cut = file->cut || position < file->data.left;
    g_array_sort(steps, compare_steps);
    return steps;
}

struct mw_replay *mw_replay_run(const struct mw_perf_file *file, const struct mw_machine *machine,
                                uint64_t recorded_unix_ns)
{
    struct mw_replay *replay = g_new0(struct mw_replay, 1);
    replay->images = g_ptr_array_new_with_free_func(free_image);
    replay->regions = g_ptr_array_new_with_free_func(mw_region_free);
    replay->layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, mw_layout_free);
    g_autoptr(GHashTable) live = g_hash_table_new_full(nullptr, nullptr, nullptr, retire_image);
    struct player player = { replay, machine, recorded_unix_ns, 0, live };
    g_autoptr(GArray) steps = sort_records(file, &replay->cut);
    for (unsigned i = 0; i < steps->len; i++) {
        struct mw_perf_entry entry;
        uint64_t position = g_array_index(steps, struct step, i).position;
        if (mw_perf_file_read(file, position, &entry))
            play(&player, &entry, position);
    }
    replay->losses[MW_LOSS_SAMPLES] = MAX(replay->losses[MW_LOSS_SAMPLES], player.lost_in_summary);
    return replay;
}

void mw_replay_free(struct mw_replay *replay)
{
    g_ptr_array_unref(replay->images);
    g_ptr_array_unref(replay->regions);
    g_hash_table_unref(replay->layouts);
    g_free(replay);
}
