/*
 * Samples are far sparser than the turns of a cyclic partition, so neighbours say nothing. But seen as angles
 * on a circle one period long, each worker's samples point the same way. This is a periodogram of that.
 */
#include "advice/period.h"

#include <complex.h>
#include <math.h>

#define SEARCH_POINTS 256
#define STEPS_PER_CYCLE 3
#define MAX_STEPS (1 << 17)
#define REFINEMENTS 10
#define MALLOC_ALIGNMENT 16

struct wave {
    double position;
    double complex angle, turn;
    bool ends_worker;
};

/* At most `most` points, each worker's together. */
static GArray *waves_of(const struct mw_usage *usage, guint most, bool by_offset)
{
    GArray *points = usage->points, *waves = g_array_new(FALSE, FALSE, sizeof(struct wave));
    for (guint i = 0; i < points->len; i++)
        mw_point_at(points, i)->key = mw_point_at(points, i)->worker;
    mw_points_sort(points);
    size_t count = MIN(most, points->len);
    for (size_t i = 0; i < count; i++) {
        const struct mw_point *point = mw_point_at(points, i * points->len / count);
        struct wave wave = {
            .position = (double)(by_offset ? point->access->offset : point->access->address),
            .ends_worker =
                i + 1 == count || mw_point_at(points, (i + 1) * points->len / count)->key != point->key,
        };
        g_array_append_val(waves, wave);
    }
    return waves;
}

static double complex angle_of(double position, double period)
{
    return cexp(2 * G_PI * I * (fmod(position, period) / period));
}

/* How well each worker's angles agree, beyond how well all do. Then turns each angle on by its step. */
static double agreement(GArray *waves)
{
    double complex sum = 0, whole = 0;
    double power = 0, count = 0;
    for (guint i = 0; i < waves->len; i++) {
        struct wave *wave = &g_array_index(waves, struct wave, i);
        sum += wave->angle;
        count++;
        wave->angle *= wave->turn;
        if (wave->ends_worker) {
            power += creal(sum * conj(sum)) / count;
            whole += sum;
            sum = count = 0;
        }
    }
    return power - creal(whole * conj(whole)) / waves->len;
}

static double agreement_at(GArray *waves, double period)
{
    for (guint i = 0; i < waves->len; i++) {
        struct wave *wave = &g_array_index(waves, struct wave, i);
        wave->angle = wave->turn = angle_of(wave->position, period);
    }
    return agreement(waves);
}

/* `cycles` fit in the block, give or take one step of the search. */
static double refine(const struct mw_usage *usage, double bytes, double cycles)
{
    g_autoptr(GArray) waves = waves_of(usage, usage->points->len, true);
    double step = 1.0 / STEPS_PER_CYCLE;
    for (int i = 0; i < REFINEMENTS; i++) {
        step /= 2;
        bool is_more =
            agreement_at(waves, bytes / (cycles + step)) > agreement_at(waves, bytes / (cycles - step));
        cycles += is_more ? step : -step;
    }
    return bytes / cycles;
}

double mw_period_of_pages(const struct mw_usage *usage)
{
    g_autoptr(GArray) waves = waves_of(usage, SEARCH_POINTS, true);
    double bytes = MW_PAGE_BYTES, best = 0, best_cycles = 0;
    for (guint i = 0; i < waves->len; i++)
        bytes = MAX(bytes, g_array_index(waves, struct wave, i).position);
    /* A worker more or less may have been sampled than takes turns. */
    double steps = MIN(STEPS_PER_CYCLE * (bytes / MW_PAGE_BYTES / MAX(usage->workers - 1, 2) + 1), MAX_STEPS);
    agreement_at(waves, bytes * STEPS_PER_CYCLE);
    for (unsigned step = 2; step <= steps; step++) {
        double power = agreement(waves);
        if (power > best) {
            best = power;
            best_cycles = (double)step / STEPS_PER_CYCLE;
        }
    }
    return best_cycles >= 2 ? refine(usage, bytes, best_cycles) : 0;
}

double mw_period_of_items(const struct mw_usage *usage, unsigned turn_bytes)
{
    g_autoptr(GArray) waves = waves_of(usage, SEARCH_POINTS, false);
    double best = 0, best_period = 0;
    /* Longest first: where workers use one word of each item, fractions of the period fit as well. */
    for (unsigned turn = turn_bytes; turn; turn -= turn > MW_LINE_BYTES ? MALLOC_ALIGNMENT : 1) {
        double period = (double)turn * usage->workers, power = agreement_at(waves, period);
        if (power > best + 1) {
            best = power;
            best_period = period;
        }
    }
    return best_period;
}
