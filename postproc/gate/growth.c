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
/* This close on the wall they very likely were, and then so does one that got more CPU time. */
#define SAME_DEADLINE 1.025
/* Counts can be too low, so they excuse no more than this much extra time in the same code. */
#define EXCUSED_SLOWDOWN 1.5
/* Nor are they believed if time went the other way by more than this. */
#define CONTRARY_TIME 1.05
/* In other code, counts and time must change alike to within this. */
#define AGREEING_TIME 1.2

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

double mw_comparison_ratio(const struct mw_comparison *comparison)
{
    return comparison->new->total.samples / comparison->base->total.samples / mw_comparison_scale(comparison);
}

static bool is_near(const json_t *a, const json_t *b)
{
    return g_str_equal(mw_json_text(a, "function"), mw_json_text(b, "function")) &&
           fabs(mw_json_number(a, "line") - mw_json_number(b, "line")) <= LOOP_LINES;
}

/* nullptr past the last one, and for a line that is not notable. */
static const json_t *notable_line(const struct mw_usage *object, size_t index)
{
    const json_t *line = json_array_get(json_object_get(object->json, "access_lines"), index);
    return mw_json_number(line, "samples") >= NOTABLE_USE * mw_json_number(object->json, "samples") ? line
                                                                                                    : nullptr;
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

/* Accesses for each of the object's samples, new over base. 0 unless both sides have counted them. */
static double speedup_of(const struct mw_comparison *comparison, const struct mw_pair *pair)
{
    double speedup = accesses_a_nanosecond(comparison->new, pair->new) /
                     accesses_a_nanosecond(comparison->base, pair->base);
    return isfinite(speedup) ? speedup : 0;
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

static double on_the_wall(const struct mw_comparison *comparison)
{
    const struct mw_side *base = comparison->base, *new = comparison->new;
    return new->seconds / new->runs / (base->seconds / base->runs);
}

static bool are_equally_long(const struct mw_comparison *comparison)
{
    return fmin(fabs(log(on_the_wall(comparison))), fabs(log(mw_comparison_ratio(comparison)))) <
           log(SAME_LENGTH);
}

static bool compilers_differ(const struct mw_pair *pair)
{
    const json_t *base = pair->base->json, *new = pair->new->json;
    return mw_json_has(base, "compiler") && mw_json_has(new, "compiler") &&
           g_ascii_strcasecmp(mw_json_text(base, "compiler"), mw_json_text(new, "compiler")) != 0;
}

static double run_variance(const struct mw_side *side, const struct mw_usage *object, enum mw_basis basis,
                           bool share_moved)
{
    double placed = mw_usage_placed(object) + 1, remote = object->remote + 1;
    double of_share =
        share_moved ? 1 / remote - 1 / placed + object->scatter * pow(placed / remote / side->runs, 2) : 0;
    if (basis == MW_BASIS_COUNTERS) /* the count does not depend on the number of samples */
        return of_share + fmax(pow(COUNTER_NOISE, 2), mw_spread_variance(&object->log_counted)) / side->runs;
    double assumed = pow(basis == MW_BASIS_EVENTS ? EVENT_NOISE : TIME_NOISE, 2);
    return fmax(of_share + 1 / placed + assumed / side->runs,
                mw_spread_variance(&object->log_remote) / side->runs);
}

static bool is_shifted(const struct mw_pair *pair, const struct rest *rest, double scale)
{
    return (rest->beside.base * scale - rest->beside.new) / (pair->new->remote - pair->base->remote * scale) >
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

static bool is_within(double value, double low, double high, double slack)
{
    return value >= low / slack && value <= high * slack;
}

/*
 * Replaces growth by time, where the counts can be believed. Time vouches for them twice over, as the
 * object's and as its loop's, since the wait moves about within a loop.
 */
static void count_growth(const struct mw_comparison *comparison, const struct mw_pair *pair,
                         const struct rest *rest, double sampled, struct mw_growth *growth)
{
    double scale = mw_comparison_scale(comparison), ratio = sampled * speedup_of(comparison, pair);
    double of_loop =
        (pair->new->samples + rest->beside.new) / (pair->base->samples + rest->beside.base) / scale;
    double least = fmin(sampled, of_loop), most = fmax(sampled, of_loop);
    bool recompiled = compilers_differ(pair), may_be_timed = are_equally_long(comparison);
    if (!is_within(ratio, least, most, UNBELIEVED_SPEEDUP))
        return;
    if (!recompiled)
        ratio = fmax(ratio, least / EXCUSED_SLOWDOWN);
    if (ratio > 1 ? most < 1 / CONTRARY_TIME : least > CONTRARY_TIME)
        ratio = 1;
    if (may_be_timed && !is_enough(rest->counted) && fabs(log(ratio)) > fabs(log(growth->ratio.value)))
        return;
    growth->basis = MW_BASIS_COUNTERS;
    growth->pace = may_be_timed ? pace_of(rest->counted, scale, ratio) : 1;
    growth->ratio.value = ratio / growth->pace;
    growth->shifted &= recompiled;
    /* Other code may be counted differently, so its time has to change as much. */
    growth->is_compilers = recompiled && !is_within(ratio, sampled, sampled, AGREEING_TIME);
}

/* With no other loop to tell the pace by. */
static void allow_for_deadline(const struct mw_comparison *comparison, struct mw_growth *growth)
{
    if (!is_within(on_the_wall(comparison), 1, 1, SAME_DEADLINE))
        return;
    double ratio = growth->ratio.value;
    double pace = CLAMP(mw_comparison_ratio(comparison) / growth->pace, fmin(ratio, 1), fmax(ratio, 1));
    growth->pace *= pace;
    growth->ratio.value /= pace;
}

struct mw_growth mw_growth_of(const struct mw_comparison *comparison, const struct mw_pair *pair,
                              bool share_moved)
{
    double scale = mw_comparison_scale(comparison);
    double remote = (pair->new->remote + 0.5) / (pair->base->remote + 0.5) / scale;
    double sampled = share_moved ? remote : mw_usage_placed(pair->new) / mw_usage_placed(pair->base) / scale;
    struct mw_growth growth = { .basis = MW_BASIS_EVENTS, .ratio.value = sampled, .pace = 1 };
    if (!mw_side_counts_events(comparison->new)) {
        struct rest rest = divide_rest(comparison, pair);
        growth = growth_by_time(pair, &rest, scale, sampled);
        count_growth(comparison, pair, &rest, sampled, &growth);
        if (!is_enough(rest.yardstick))
            allow_for_deadline(comparison, &growth);
    }
    double ratio = growth.ratio.value;
    ratio = CLAMP(ratio * remote / sampled, fmin(ratio, 1), fmax(ratio, 1));
    growth.excess = pair->new->remote - (pair->new->remote + 0.5) / ratio;
    growth.ratio = mw_interval_ratio(log(ratio),
                                     run_variance(comparison->base, pair->base, growth.basis, share_moved) +
                                         run_variance(comparison->new, pair->new, growth.basis, share_moved));
    return growth;
}
