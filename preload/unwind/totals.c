#include "unwind/totals.h"

#include "output/journal.h"
#include "unwind/modules.h"
#include "unwind/paths.h"

#define BATCH_SITES 256

static struct progress {
    float weight; /* of the total last written */
    bool wanted, written;
} *progress;

bool mw_totals_start(void)
{
    progress = mw_map(MW_MAX_SITES * sizeof(*progress));
    return progress;
}

void mw_totals_want(uint32_t site)
{
    if (progress && !MW_LOAD(progress[site].wanted))
        MW_STORE(progress[site].wanted, true);
}

static void write_site(uint32_t site, struct mw_total sum, bool last)
{
    struct progress *done = &progress[site];
    float weight = (float)sum.allocations + (float)sum.bytes / MW_PAGE_BYTES;
    if (!done->written && (weight > 0 || MW_LOAD(done->wanted))) {
        struct mw_site_record record;
        const char *text = mw_site_describe(site, &record);
        MW_JOURNAL_ADD(MW_RECORD_SITE, record, text);
        done->written = true;
    }
    if (weight > done->weight * 1.125f || (last && (weight > 0 || done->weight > 0))) {
        struct mw_site_total_record record = { site, sum.allocations, sum.bytes };
        MW_JOURNAL_ADD(MW_RECORD_SITE_TOTAL, record, nullptr);
        done->weight = weight;
    }
}

/* A block named through memwatch.h moves between sites, which in a forked child can leave one below zero. */
static struct mw_total at_least_zero(struct mw_total sum)
{
    return sum.allocations < 0 || sum.bytes < 0 ? (struct mw_total){ 0, 0 } : sum;
}

void mw_totals_write(bool last)
{
    uint32_t sites = mw_sites_count();
    for (uint32_t first = 0; first < sites; first += BATCH_SITES) {
        struct mw_total sums[BATCH_SITES] = { { 0, 0 } };
        uint32_t count = sites - first < BATCH_SITES ? sites - first : BATCH_SITES;
        for (unsigned thread = 0; thread < mw_threads_count(); thread++) {
            const volatile struct mw_total *totals = mw_threads_at(thread)->totals + first;
            for (uint32_t i = 0; i < count; i++) {
                sums[i].allocations += totals[i].allocations;
                sums[i].bytes += totals[i].bytes;
            }
        }
        for (uint32_t i = !first; i < count; i++)
            write_site(first + i, at_least_zero(sums[i]), last);
    }
}

void mw_totals_disown(struct mw_thread *self, uintptr_t function)
{
    const struct mw_module *library = mw_module_at(function);
    for (uint32_t site = 1; library && site < mw_sites_count(); site++)
        if (mw_site_passes_through(site, library->code_start, library->code_end))
            self->totals[site] = (struct mw_total){ 0, 0 };
}

void mw_totals_after_fork(void)
{
    mw_wipe(progress, MW_PAGE_UP(mw_sites_count() * sizeof(*progress)));
}
