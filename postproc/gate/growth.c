/*
 * Timer samples measure time. Where loop counters say how many accesses a sample stands for, the accesses are
 * compared. Elsewhere a slower machine gives more samples for the same accesses, and an object's share of the
 * run is no answer either, since it cannot double once it is large. So growth has to show both on the clock
 * and against a yardstick: the objects that other loops use. Objects of the same loop are no yardstick, since
 * they grow with it; they matter because a compiler decides which of them a loop waits for.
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
#define COUNTER_NOISE 0.04
#define YARDSTICK_NOISE 0.12
/* The part of an object's samples that must be in counted loops. */
#define LEAST_COUNTED 0.75
/* A loop's speed does not change by this much by itself: one of the counts is of something else. */
#define UNBELIEVED_SPEEDUP 3
/* Runs this close in length may have been stopped by a clock, and then a faster one does more. */
#define SAME_LENGTH 1.1
/* Counts can be too low, so they excuse no more than this much extra time in the same code. */
#define EXCUSED_SLOWDOWN 1.5
/* Nor are they believed if time went the other way by more than this. */
#define CONTRARY_TIME 1.05

struct sums {
    double base, new;
};

/* The samples of all but one object. */
struct rest {
    struct sums yardstick;
    struct sums counted; /* of the yardstick, with the new side's as they would be at the base's speed */
    struct sums beside;  /* of its loop's other objects, and those without an object */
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

static double accesses_a_nanosecond(const struct mw_side *side, const struct mw_usage *object)
{
    if (!object->samples || object->counted_samples < LEAST_COUNTED * object->samples)
        return NAN;
    return exp(object->log_pace_sum / object->counted_samples) / side->period;
}

/* Of the loops that use the object. 0 unless both sides have counted them. */
static double speedup_of(const struct mw_comparison *comparison, const struct mw_pair *pair)
{
    double speedup = accesses_a_nanosecond(comparison->new, pair->new) /
                     accesses_a_nanosecond(comparison->base, pair->base);
    return fabs(log(speedup)) < log(UNBELIEVED_SPEEDUP) ? speedup : 0;
}

static struct rest divide_rest(const struct mw_comparison *comparison, const struct mw_pair *pair)
{
    struct rest rest = { .beside = { comparison->base->total.samples, comparison->new->total.samples } };
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const struct mw_pair *other = &g_array_index(comparison->pairs, struct mw_pair, i);
        if (other != pair && is_beside(pair, other))
            continue;
        rest.beside.base -= other->base ? other->base->samples : 0;
        rest.beside.new -= other->new ? other->new->samples : 0;
        if (other == pair || !other->base || !other->new)
            continue;
        double speedup = speedup_of(comparison, other);
        rest.yardstick.base += other->base->samples;
        rest.yardstick.new += other->new->samples;
        rest.counted.base += speedup ? other->base->samples : 0;
        rest.counted.new += speedup * other->new->samples;
    }
    return rest;
}

static bool is_enough(struct sums yardstick)
{
    return fmin(yardstick.base, yardstick.new) >= MIN_YARDSTICK_SAMPLES;
}

/*
 * The part of a ratio that the yardstick explains. It may have changed by itself, so it never makes a change.
 * Only what is beyond its own noise is taken, so that chance does not hide growth.
 */
static double pace_of(struct sums yardstick, double scale, double ratio)
{
    if (!is_enough(yardstick))
        return 1;
    double change = log(yardstick.new / yardstick.base / scale);
    double noise = sqrt(1 / yardstick.base + 1 / yardstick.new + pow(YARDSTICK_NOISE, 2));
    double pace = exp(copysign(fmax(0, fabs(change) - noise), change));
    return CLAMP(pace, fmin(ratio, 1), fmax(ratio, 1));
}

static bool are_equally_long(const struct mw_comparison *comparison)
{
    const struct mw_side *base = comparison->base, *new = comparison->new;
    double on_the_wall = new->seconds / new->runs / (base->seconds / base->runs);
    double on_the_cpu = new->total.samples / base->total.samples / mw_comparison_scale(comparison);
    return fmin(fabs(log(on_the_wall)), fabs(log(on_the_cpu))) < log(SAME_LENGTH);
}

static bool compilers_differ(const struct mw_pair *pair)
{
    const json_t *base = json_object_get(pair->base->json, "compiler"),
                 *new = json_object_get(pair->new->json, "compiler");
    return base && new && !json_equal(base, new);
}

static double run_variance(const struct mw_side *side, const struct mw_usage *object, enum mw_basis basis)
{
    if (basis == MW_BASIS_COUNTERS) /* the count does not depend on the samples, but its remote part does */
        return 1 / (object->remote + 1) - 1 / (mw_usage_placed(object) + 1) +
               fmax(pow(COUNTER_NOISE, 2), mw_spread_variance(&object->log_counted)) / side->runs;
    double assumed = pow(basis == MW_BASIS_EVENTS ? EVENT_NOISE : TIME_NOISE, 2);
    return fmax(1 / (object->remote + 1) + assumed / side->runs,
                mw_spread_variance(&object->log_remote) / side->runs);
}

static bool is_shifted(const struct mw_pair *pair, const struct rest *rest, double scale)
{
    return (rest->beside.base * scale - rest->beside.new) / (pair->new->remote - pair->base->remote *scale) >
           0.5;
}

static struct mw_growth growth_by_time(const struct mw_pair *pair, const struct rest *rest, double scale,
                                       double sampled)
{
    double pace = pace_of(rest->yardstick, scale, sampled);
    return (struct mw_growth){ .basis = MW_BASIS_TIME,
                               .ratio.value = sampled / pace,
                               .pace = pace,
                               .shifted = is_shifted(pair, rest, scale * pace),
                               .is_compilers = compilers_differ(pair) };
}

/* Replaces growth by time, where the counts can be believed. */
static void count_growth(const struct mw_comparison *comparison, const struct mw_pair *pair,
                         const struct rest *rest, double sampled, struct mw_growth *growth)
{
    double speedup = speedup_of(comparison, pair);
    bool recompiled = compilers_differ(pair), may_be_timed = are_equally_long(comparison);
    double ratio = sampled * (recompiled ? speedup : fmax(speedup, 1 / EXCUSED_SLOWDOWN));
    if (fabs(log(sampled)) > log(CONTRARY_TIME) && (sampled > 1) != (ratio > 1))
        ratio = 1;
    if (!speedup ||
        (may_be_timed && !is_enough(rest->counted) && fabs(log(ratio)) > fabs(log(growth->ratio.value))))
        return;
    growth->basis = MW_BASIS_COUNTERS;
    growth->pace = may_be_timed ? pace_of(rest->counted, mw_comparison_scale(comparison), ratio) : 1;
    growth->ratio.value = ratio / growth->pace;
    growth->shifted &= recompiled;
    /* Other code may be counted differently, so it has to take longer too, but not out of all proportion. */
    growth->is_compilers =
        recompiled && (fabs(log(speedup)) > log(EXCUSED_SLOWDOWN) || log(sampled) / log(ratio) < 0.5);
}

struct mw_growth mw_growth_of(const struct mw_comparison *comparison, const struct mw_pair *pair)
{
    double scale = mw_comparison_scale(comparison);
    double sampled = (pair->new->remote + 0.5) / (pair->base->remote + 0.5) / scale;
    struct mw_growth growth = { .basis = MW_BASIS_EVENTS, .ratio.value = sampled, .pace = 1 };
    if (!mw_side_counts_events(comparison->new)) {
        struct rest rest = divide_rest(comparison, pair);
        growth = growth_by_time(pair, &rest, scale, sampled);
        count_growth(comparison, pair, &rest, sampled, &growth);
    }
    growth.excess = pair->new->remote - (pair->new->remote + 0.5) / growth.ratio.value;
    growth.ratio = mw_interval_ratio(log(growth.ratio.value),
                                     run_variance(comparison->base, pair->base, growth.basis) +
                                         run_variance(comparison->new, pair->new, growth.basis));
    return growth;
}
