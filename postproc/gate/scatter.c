#include "gate/scatter.h"

#include <math.h>

/* The standard deviation, between runs, of the logarithm of the time that one node's threads give an object.
 */
#define THREAD_NOISE 0.15
#define BATCHES 8

static double sum_of(const json_t *counts)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(counts); i++)
        sum += json_number_value(json_array_get(counts, i));
    return sum;
}

/* Threads differ in speed and in what they wait for, which matters where some are local and some are not. */
static double scatter_of_threads(const json_t *object, double placed, double share)
{
    const json_t *matrix = json_object_get(object, "matrix");
    double squares = 0;
    for (size_t node = 0; node < json_array_size(matrix); node++) {
        const json_t *row = json_array_get(matrix, node);
        double all = sum_of(row), remote = all - json_number_value(json_array_get(row, node));
        squares += pow((remote - share * all) / placed, 2);
    }
    return pow(THREAD_NOISE, 2) * squares;
}

/*
 * Where jobs go to whichever thread is free, the share flips back and forth, and a run has only as many
 * observations as flips. Differences between successive batches show that, and make little of one change of
 * phase.
 */
static double scatter_in_time(const json_t *timeline)
{
    const json_t *samples = json_object_get(timeline, "samples"),
                 *remote = json_object_get(timeline, "remote");
    double wanted = sum_of(samples) / BATCHES, batch_samples = 0, batch_remote = 0, previous = 0, squares = 0;
    unsigned batches = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        batch_samples += json_number_value(json_array_get(samples, i));
        batch_remote += json_number_value(json_array_get(remote, i));
        if (batch_samples <= 0 || batch_samples < wanted)
            continue;
        double share = batch_remote / batch_samples;
        if (batches++)
            squares += pow(share - previous, 2) / 2 - share * (1 - share) / batch_samples;
        previous = share;
        batch_samples = batch_remote = 0;
    }
    return batches > 1 ? fmax(0, squares) / (batches - 1) / batches : 0;
}

double mw_share_scatter(const json_t *object, bool is_timed)
{
    double remote = mw_json_number(object, "remote"), placed = remote + mw_json_number(object, "local");
    if (placed <= 0)
        return 0;
    return (is_timed ? scatter_of_threads(object, placed, remote / placed) : 0) +
           scatter_in_time(json_object_get(object, "timeline"));
}
