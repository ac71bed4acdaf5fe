/*
 * Between two samples in one loop, its counter has moved by the turns made. That gives the turns for each
 * sample, and so those of the whole run. A loop that begins again many times between samples, or whose
 * counter jumps about, shows no steady pace and is left uncounted. One that does so once or twice can seem
 * steady, and is then counted too low.
 *
 * Accesses to neighbouring addresses count once for each cache line, so that vectorising changes nothing.
 */
#include "analysis/traffic.h"

#include <math.h>

/* Paces are binned by their logarithm. The last bin holds those that no processor reaches. */
#define BINS_AN_OCTAVE 3
#define BINS (25 * BINS_AN_OCTAVE)
/* Within this many bins of the median a pace is steady; up to that many above it, it is still believed. */
#define STEADY_BINS 2
#define BELIEVED_BINS 5
/* The least steady moves: in all, as a part of those believed, and as a part of the loop's samples. */
#define LEAST_STEADY 16
#define STEADY_OF_MOVES 0.75
#define STEADY_OF_SAMPLES 0.12
/* Failing that, the part of its samples with a move as close to the one before: a machine's speed can change.
 */
#define ALIKE_OF_SAMPLES 0.6
/* Samples in the functions that a loop calls, or in the loop around it, come between its own. */
#define LONGEST_GAP 16
/* An array is walked in order if this part of its samples is in step with the counter. */
#define IN_STEP_PART 0.25
#define IN_STEP_SLACK_BYTES 256
#define IN_STEP_LEAST_TURNS 4096
/* Tell a loop's instructions apart, or nearly. */
#define SPOTS 256

struct sighting {
    uint32_t thread_plus_1;
    uint64_t number, turn, address;
};

/* One object in one loop. */
struct stream {
    struct sighting last;
    double samples, accesses;
    double samples_in_step, lines_in_step;
    double presence; /* the sum, over its samples, of its share of the samples at their instruction */
};

struct loop {
    struct sighting last;
    int last_bin;
    uint64_t samples, alike_moves;
    struct bin {
        uint64_t moves, turns;
    } bins[BINS];
    GHashTable *streams; /* by object */
    uint32_t samples_at[SPOTS];
    GHashTable *stream_samples_at; /* by stream * SPOTS + spot */
};

struct mw_traffic_counter {
    GHashTable *loops;
};

static void free_loop(void *loop)
{
    g_hash_table_unref(((struct loop *)loop)->streams);
    g_hash_table_unref(((struct loop *)loop)->stream_samples_at);
    g_free(loop);
}

struct mw_traffic_counter *mw_traffic_begin(void)
{
    struct mw_traffic_counter *counter = g_new(struct mw_traffic_counter, 1);
    counter->loops = g_hash_table_new_full(nullptr, nullptr, nullptr, free_loop);
    return counter;
}

static void *find_or_add(GHashTable *table, void *key, size_t bytes)
{
    void *value = g_hash_table_lookup(table, key);
    if (!value)
        g_hash_table_insert(table, key, value = g_malloc0(bytes));
    return value;
}

static void note_move(struct loop *loop, struct sighting now)
{
    uint64_t gap = now.number - loop->last.number;
    int64_t turns = (int64_t)(now.turn - loop->last.turn);
    if (now.thread_plus_1 != loop->last.thread_plus_1 || gap > LONGEST_GAP || turns < (int64_t)gap)
        return;
    int bin = (int)fmin(BINS_AN_OCTAVE * log2((double)turns / (double)gap), BINS - 1);
    loop->alike_moves += ABS(bin - loop->last_bin) <= STEADY_BINS;
    loop->last_bin = bin;
    loop->bins[bin].moves++;
    loop->bins[bin].turns += MIN(turns, UINT32_MAX);
}

static void note_access(struct stream *stream, struct sighting now, double accesses)
{
    double turns = fabs((double)(int64_t)(now.turn - stream->last.turn));
    double bytes = fabs((double)(int64_t)(now.address - stream->last.address));
    double stride = round(bytes / turns);
    stream->samples++;
    stream->accesses += accesses;
    if (now.thread_plus_1 == stream->last.thread_plus_1 && turns >= IN_STEP_LEAST_TURNS &&
        fabs(bytes - stride * turns) <= 2 * stride + IN_STEP_SLACK_BYTES) {
        stream->samples_in_step++;
        stream->lines_in_step += fmin(stride / MW_LINE_BYTES, accesses);
    }
    stream->last = now;
}

void mw_traffic_add(struct mw_traffic_counter *counter, uint32_t thread, uint64_t number, uint32_t loop_key,
                    const struct mw_sample_record *sample, struct mw_object *object)
{
    struct loop *loop = find_or_add(counter->loops, GUINT_TO_POINTER(loop_key), sizeof(*loop));
    struct sighting now = { thread + 1, number, loop->last.turn + sample->turns, sample->address };
    if (!loop->samples++) {
        loop->streams = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
        loop->stream_samples_at = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    }
    if (!(sample->flags & MW_SAMPLE_LOOP_BEGUN_AGAIN))
        note_move(loop, now);
    loop->last = now;
    if (!object || !sample->accesses_a_turn)
        return;
    struct stream *stream = find_or_add(loop->streams, object, sizeof(*stream));
    size_t spot = sample->into_loop / 2 % SPOTS;
    uint32_t *samples_here = find_or_add(
        loop->stream_samples_at, GSIZE_TO_POINTER((size_t)stream * SPOTS + spot), sizeof(*samples_here));
    ++*samples_here;
    loop->samples_at[spot]++;
    note_access(stream, now, (double)sample->accesses_a_turn);
}

static struct bin sum_of_bins(const struct loop *loop, int first, int last)
{
    struct bin sum = { 0, 0 };
    for (int i = MAX(first, 0); i <= MIN(last, BINS - 1); i++) {
        sum.moves += loop->bins[i].moves;
        sum.turns += loop->bins[i].turns;
    }
    return sum;
}

/* 0 if they cannot be counted. */
static double count_turns(const struct loop *loop)
{
    uint64_t forward = sum_of_bins(loop, 0, BINS).moves;
    int median = 0;
    for (uint64_t below = loop->bins[0].moves; 2 * below < forward;)
        below += loop->bins[++median].moves;
    struct bin believed = sum_of_bins(loop, 0, median + BELIEVED_BINS);
    double steady = (double)sum_of_bins(loop, median - STEADY_BINS, median + STEADY_BINS).moves;
    bool is_even = steady >= STEADY_OF_MOVES * (double)believed.moves ||
                   (double)loop->alike_moves >= ALIKE_OF_SAMPLES * (double)loop->samples;
    if (median == BINS - 1 || steady < LEAST_STEADY || !is_even ||
        steady < STEADY_OF_SAMPLES * (double)loop->samples)
        return 0;
    return (double)believed.turns / (double)believed.moves * (double)loop->samples;
}

static void add_presence(void *key, void *samples_here, void *loop)
{
    struct stream *stream = (struct stream *)((size_t)key / SPOTS);
    stream->presence +=
        pow(*(uint32_t *)samples_here, 2) / ((struct loop *)loop)->samples_at[(size_t)key % SPOTS];
}

static void credit_objects(void *key, void *value, void *)
{
    const struct loop *loop = value;
    double turns = count_turns(loop);
    GHashTableIter streams;
    g_hash_table_foreach(loop->stream_samples_at, add_presence, value);
    for (g_hash_table_iter_init(&streams, loop->streams); g_hash_table_iter_next(&streams, &key, &value);) {
        const struct stream *stream = value;
        struct mw_traffic *traffic = &((struct mw_object *)key)->traffic;
        double accesses = turns * stream->presence / stream->samples *
                          (stream->samples_in_step >= IN_STEP_PART * stream->samples
                               ? stream->lines_in_step / stream->samples_in_step
                               : stream->accesses / stream->samples);
        if (accesses > 0) {
            traffic->samples += stream->samples;
            traffic->accesses += accesses;
            traffic->log_pace_sum += stream->samples * log(accesses / stream->samples);
        }
    }
}

void mw_traffic_finish(struct mw_traffic_counter *counter)
{
    g_hash_table_foreach(counter->loops, credit_objects, nullptr);
    g_hash_table_unref(counter->loops);
    g_free(counter);
}
