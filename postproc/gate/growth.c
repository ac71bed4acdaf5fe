/*
 * Timer samples measure time. A slower machine gives more of them for the same accesses, and an object's
 * share of the run is no answer either, since it cannot double once it is large. So growth has to show both
 * on the clock and against a yardstick: the objects that other loops use. Objects of the same loop are no
 * yardstick, since they grow with it; they matter because a compiler decides which of them a loop waits for.
 */
#include "gate/growth.h"

#include <math.h>

/* Accesses this close in a source file are taken to be in one loop. */
#define LOOP_LINES 3
/* A line counts as using an object from this part of its samples on. */
#define NOTABLE_USE 0.2
#define MAX_LINES 8
#define MIN_YARDSTICK_SAMPLES 100
/* Standard deviations, between runs, of the logarithm of an object's samples, beyond counting noise. */
#define TIME_NOISE 0.055
#define EVENT_NOISE 0.02
#define YARDSTICK_NOISE 0.12

struct sums {
    double base, new;
};

double mw_comparison_scale(const struct mw_comparison *comparison)
{
    const struct mw_side *base = comparison->base, *new = comparison->new;
    double periods = base->period > 0 && new->period > 0 ? base->period / new->period : 1;
    return periods * new->runs / base->runs;
}

static bool is_near(const json_t *a, const json_t *b)
{
    return g_str_equal(mw_json_text(a, "function"), mw_json_text(b, "function")) &&
           fabs(mw_json_number(a, "line") - mw_json_number(b, "line")) <= LOOP_LINES;
}

/* NULL past the last one, and for a line that is not notable. */
static const json_t *notable_line(const struct mw_usage *object, size_t index)
{
    const json_t *line = json_array_get(json_object_get(object->json, "access_lines"), index);
    return mw_json_number(line, "samples") >= NOTABLE_USE * mw_json_number(object->json, "samples") ? line
                                                                                                    : NULL;
}

static bool share_a_loop(const struct mw_usage *a, const struct mw_usage *b)
{
    for (size_t i = 0; a && b && b->samples && i < MAX_LINES; i++) {
        const json_t *line = notable_line(a, i);
        for (size_t j = 0; line && j < MAX_LINES; j++)
            if (notable_line(b, j) && is_near(line, notable_line(b, j)))
                return true;
    }
    return false;
}

static bool is_beside(const struct mw_pair *pair, const struct mw_pair *other)
{
    return mw_usage_is_stack(other->new ? other->new : other->base) ||
           share_a_loop(pair->base, other->base) || share_a_loop(pair->new, other->new);
}

/* `beside` gets what is not the yardstick or the object: its loop's other objects, and samples without one.
 */
static void divide_rest(const struct mw_comparison *comparison, const struct mw_pair *pair,
                        struct sums *yardstick, struct sums *beside)
{
    *yardstick = (struct sums){ 0, 0 };
    *beside = (struct sums){ comparison->base->total.samples, comparison->new->total.samples };
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const struct mw_pair *other = &g_array_index(comparison->pairs, struct mw_pair, i);
        if (other != pair && is_beside(pair, other))
            continue;
        beside->base -= other->base ? other->base->samples : 0;
        beside->new -= other->new ? other->new->samples : 0;
        if (other != pair && other->base && other->new) {
            yardstick->base += other->base->samples;
            yardstick->new += other->new->samples;
        }
    }
}

/* Takes the change that is beyond the yardstick's own noise, so that chance does not hide growth. */
static double pace_of(struct sums yardstick, double scale)
{
    double change = log(yardstick.new / yardstick.base / scale);
    double noise = sqrt(1 / yardstick.base + 1 / yardstick.new + YARDSTICK_NOISE *YARDSTICK_NOISE);
    return exp(copysign(fmax(0, fabs(change) - noise), change));
}

static double run_variance(const struct mw_side *side, const struct mw_usage *object)
{
    double assumed = pow(mw_side_counts_events(side) ? EVENT_NOISE : TIME_NOISE, 2);
    return fmax(1 / (object->remote + 1) + assumed / side->runs,
                mw_spread_variance(&object->log_remote) / side->runs);
}

struct mw_growth mw_growth_of(const struct mw_comparison *comparison, const struct mw_pair *pair)
{
    double scale = mw_comparison_scale(comparison);
    double raw = (pair->new->remote + 0.5) / (pair->base->remote + 0.5) / scale, pace = 1;
    struct sums yardstick, beside;
    divide_rest(comparison, pair, &yardstick, &beside);
    bool is_timed = !mw_side_counts_events(comparison->new);
    if (is_timed && fmin(yardstick.base, yardstick.new) >= MIN_YARDSTICK_SAMPLES) {
        /* The yardstick may have changed by itself, so it can explain a change but never make one. */
        pace = CLAMP(pace_of(yardstick, scale), fmin(raw, 1), fmax(raw, 1));
    }
    double excess = pair->new->remote - pair->base->remote *scale *pace;
    double fall_beside = beside.base * scale * pace - beside.new;
    return (struct mw_growth){
        .ratio = mw_interval_ratio(log(raw / pace), run_variance(comparison->base, pair->base) +
                                                        run_variance(comparison->new, pair->new)),
        .pace = pace,
        .excess = excess,
        .shifted = is_timed && fall_beside / excess > 0.5,
    };
}
