/* Plays a perf.data file's records in time order, to find each sample's process, thread and owner. */
#ifndef MW_REPLAY_H
#define MW_REPLAY_H

#include "import/machine.h"
#include "import/space.h"

struct mw_replay_sample {
    uint64_t position; /* of its record in the file's data */
    const struct mw_region *region;
    uint64_t offset;
};

struct mw_replay_thread {
    uint32_t tid;
    char *name;
    GArray *samples; /* of struct mw_replay_sample */
};

/* A process, from fork or exec to exec or exit. */
struct mw_replay_image {
    uint32_t pid, parent_pid;
    uint64_t start_ns, end_ns;
    char *executable;
    struct mw_space *space;
    GPtrArray *threads; /* of struct mw_replay_thread; some have no samples */
    GHashTable *threads_by_tid;
    uint64_t samples;
};

struct mw_replay {
    GPtrArray *images; /* of struct mw_replay_image: those with samples, by their first */
    uint64_t samples, addressed, placed, unusable;
    uint64_t losses[MW_LOSS_KINDS];
    bool cut;
    GPtrArray *regions;
    GHashTable *layouts;
};

struct mw_replay *mw_replay_run(const struct mw_perf_file *file, const struct mw_machine *machine,
                                uint64_t recorded_unix_ns);
void mw_replay_free(struct mw_replay *replay);

/* The node of a sample's page, where the file also gives the sample's CPU; else 0. */
uint64_t mw_replay_node_plus_1(const struct mw_machine *machine, const struct mw_perf_entry *entry);

#endif
