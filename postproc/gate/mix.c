#include "gate/mix.h"

#include <math.h>

double mw_rise_at_same_mix(const struct mw_comparison *comparison)
{
    double base_all = mw_usage_placed(&comparison->base->total),
           new_all = mw_usage_placed(&comparison->new->total);
    double rise = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const struct mw_pair *pair = &g_array_index(comparison->pairs, struct mw_pair, i);
        struct mw_usage none = {};
        const struct mw_usage *base = pair->base ? pair->base : &none, *new = pair->new ? pair->new : &none;
        double before = mw_usage_placed(base), after = mw_usage_placed(new);
        if (mw_usage_is_cached(pair->new ? new : base))
            continue;
        if (before && after)
            rise += (new->remote / after - base->remote / before) * after / new_all;
        else
            rise += new->remote / new_all - base->remote / base_all;
    }
    return rise;
}

double mw_busiest_at_new_mix(const struct mw_comparison *comparison)
{
    const struct mw_usage *all = &comparison->base->total;
    double scale = mw_usage_placed(all) / mw_usage_placed(&comparison->new->total), most = 0, sum = 0;
    for (unsigned node = 0; all->node_load && node < comparison->base->nodes; node++) {
        double load = all->node_load[node];
        for (guint i = 0; i < comparison->pairs->len; i++) {
            const struct mw_pair *pair = &g_array_index(comparison->pairs, struct mw_pair, i);
            if (!pair->base || !pair->new || !pair->base->node_load || !mw_usage_placed(pair->base))
                continue;
            const struct mw_usage *model =
                mw_usage_is_cached(pair->new) && pair->new->node_load && mw_usage_placed(pair->new)
                    ? pair->new
                    : pair->base;
            load += model->node_load[node] * scale * mw_usage_placed(pair->new) / mw_usage_placed(model) -
                    pair->base->node_load[node];
        }
        most = fmax(most, load);
        sum += load;
    }
    return most / sum;
}
