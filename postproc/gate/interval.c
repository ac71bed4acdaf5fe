#include "gate/interval.h"

#include <math.h>

/* A gate judges dozens of figures on every commit, so the usual 95% would fail several times a day. */
#define Z 3.29

void mw_spread_add(struct mw_spread *spread, double value)
{
    spread->count++;
    spread->sum += value;
    spread->squares += value * value;
}

double mw_spread_variance(const struct mw_spread *spread)
{
    if (spread->count < 2)
        return 0;
    return fmax(0, spread->squares - spread->sum * spread->sum / spread->count) / (spread->count - 1);
}

struct mw_interval mw_interval_unknown(void)
{
    return (struct mw_interval){ NAN, NAN, NAN };
}

struct mw_interval mw_interval_share(double part, double whole)
{
    if (!(whole > 0) || isnan(part))
        return mw_interval_unknown();
    double share = fmin(1, part / whole);
    double centre = (share * whole + Z * Z / 2) / (whole + Z * Z);
    double reach = Z * sqrt(whole * share * (1 - share) + Z * Z / 4) / (whole + Z * Z);
    return (struct mw_interval){ share, fmax(0, centre - reach), fmin(1, centre + reach) };
}

struct mw_interval mw_interval_count(double count)
{
    double centre = count + Z * Z / 2, reach = Z * sqrt(count + Z * Z / 4);
    return (struct mw_interval){ count, centre - reach, centre + reach };
}

struct mw_interval mw_interval_difference(struct mw_interval before, struct mw_interval after)
{
    double change = after.value - before.value;
    return (struct mw_interval){ change, change - hypot(after.value - after.low, before.high - before.value),
                                 change + hypot(after.high - after.value, before.value - before.low) };
}

struct mw_interval mw_interval_widen(struct mw_interval interval, double variance)
{
    double reach = Z * sqrt(variance);
    return mw_interval_difference((struct mw_interval){ 0, -reach, reach }, interval);
}

struct mw_interval mw_interval_ratio(double logarithm, double variance)
{
    double reach = Z * sqrt(variance);
    return (struct mw_interval){ exp(logarithm), exp(logarithm - reach), exp(logarithm + reach) };
}

struct mw_interval mw_interval_scale(struct mw_interval interval, double factor)
{
    return (struct mw_interval){ interval.value * factor, interval.low * factor, interval.high * factor };
}

enum mw_outcome mw_interval_judge(struct mw_interval change, double tolerance)
{
    if (change.value > tolerance)
        return change.low > 0 ? MW_OUTCOME_WORSE : MW_OUTCOME_UNSURE;
    return change.value < -tolerance && change.high < 0 ? MW_OUTCOME_BETTER : MW_OUTCOME_SAME;
}

double mw_interval_shortfall(struct mw_interval interval, double bound)
{
    return pow((interval.value - interval.low) / (interval.value - bound), 2);
}
