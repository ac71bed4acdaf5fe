/* Estimates from sample counts, each with a 99.9% interval, and how they stand against a limit. */
#ifndef MW_INTERVAL_H
#define MW_INTERVAL_H

/* All three are NAN for what could not be measured. */
struct mw_interval {
    double value, low, high;
};

/* In rising order of weight: a whole has the outcome of its heaviest part. */
enum mw_outcome {
    MW_OUTCOME_SAME,
    MW_OUTCOME_BETTER,
    MW_OUTCOME_UNSURE,
    MW_OUTCOME_WORSE,
};

/* How one figure varied over repeated runs. */
struct mw_spread {
    double count, sum, squares;
};

void mw_spread_add(struct mw_spread *spread, double value);

/* The variance between runs, or 0 for fewer than two. */
double mw_spread_variance(const struct mw_spread *spread);

struct mw_interval mw_interval_unknown(void);

/* part / whole, by Wilson's method. */
struct mw_interval mw_interval_share(double part, double whole);

/* A count of rare events. */
struct mw_interval mw_interval_count(double count);

/* after - before, by Newcombe's method. */
struct mw_interval mw_interval_difference(struct mw_interval before, struct mw_interval after);

/* Widens an interval by an independent error. */
struct mw_interval mw_interval_widen(struct mw_interval interval, double variance);

/* A ratio, from its logarithm and the variance of that. */
struct mw_interval mw_interval_ratio(double logarithm, double variance);

struct mw_interval mw_interval_scale(struct mw_interval interval, double factor);

/*
 * Judges a change in which more is worse, where 0 is none. It counts only beyond the tolerance, and is sure
 * only if the interval excludes 0.
 */
enum mw_outcome mw_interval_judge(struct mw_interval change, double tolerance);

/* How many times more data would move the interval's low end above `bound`, were the value to stay. */
double mw_interval_shortfall(struct mw_interval interval, double bound);

#endif
