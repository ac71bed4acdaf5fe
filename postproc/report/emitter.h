/* What the parts of the document share while it is being made. Private to report/. */
#ifndef MW_EMITTER_H
#define MW_EMITTER_H

#include "advice/advice.h"
#include "report/document.h"

#define MW_SHARED_NUMBERS 1024

/* Samples counted by a small dense key. */
struct mw_tally {
    uint32_t *row_plus_1; /* by key */
    GArray *rows;
};

struct mw_tally_row {
    uint32_t key;
    uint64_t samples, stores, counts[MW_LOCALITIES];
    const struct mw_access *example;
};

struct mw_emitter {
    const struct mw_profile *profile;
    struct mw_diagnosis *diagnosis;
    json_t *plain_advice[MW_PATTERNS]; /* for objects that were not examined */
    json_t **frames;                   /* by same_line */
    uint32_t *same_line;
    json_t *numbers[MW_SHARED_NUMBERS];
    struct mw_tally tally;
    double counter_totals[MW_COUNTER_REMOTE_DRAM + 1];
    const char *counter_names[MW_COUNTER_REMOTE_DRAM + 1];
};

void mw_emitter_init(struct mw_emitter *emitter, const struct mw_profile *profile);
void mw_emitter_clear(struct mw_emitter *emitter);

/* Keys are below the number of threads, or that of frames (plus one) times MW_CAUSES. */
void mw_tally_add(struct mw_tally *tally, uint32_t key, const struct mw_access *access);

/* Ends a count, and gives a new array of its `most` costliest rows: most remote samples, then most samples.
 */
GArray *mw_tally_finish(struct mw_tally *tally, unsigned most);

/* These return new references. */
json_t *mw_emit_count(struct mw_emitter *emitter, uint64_t count);
json_t *mw_emit_frame(struct mw_emitter *emitter, const struct mw_frame *frame);
json_t *mw_emit_counts(struct mw_emitter *emitter, const uint64_t *counts, size_t length);
json_t *mw_emit_matrix(struct mw_emitter *emitter, const uint64_t *cells);
json_t *mw_emit_levels(struct mw_emitter *emitter, const uint64_t levels[MW_LEVELS]);
json_t *mw_emit_node(struct mw_emitter *emitter, uint8_t node);
json_t *mw_emit_advice(struct mw_emitter *emitter, const struct mw_object *object);
json_t *mw_emit_verdict(struct mw_emitter *emitter);
json_t *mw_emit_run(struct mw_emitter *emitter);
json_t *mw_emit_object(struct mw_emitter *emitter, const struct mw_object *object, bool detailed);

/* These add fields to `json`. */
void mw_put(json_t *json, const char *key, json_t *value);
void mw_put_count(struct mw_emitter *emitter, json_t *json, const char *key, uint64_t count);
void mw_put_localities(struct mw_emitter *emitter, json_t *json, const uint64_t counts[MW_LOCALITIES]);
void mw_put_thread(struct mw_emitter *emitter, json_t *json, const struct mw_thread *thread);
void mw_put_process(struct mw_emitter *emitter, json_t *json, const struct mw_image *image);
void mw_put_detail(struct mw_emitter *emitter, json_t *json, const struct mw_object *object);
void mw_put_hardware(struct mw_emitter *emitter, json_t *json, const struct mw_object *object);

/* The samples that the hardware itself calls remote. */
static inline uint64_t mw_levels_remote(const uint64_t levels[MW_LEVELS])
{
    return levels[MW_LEVEL_REMOTE_DRAM] + levels[MW_LEVEL_REMOTE_CACHE] + levels[MW_LEVEL_HITM_REMOTE];
}

#endif
