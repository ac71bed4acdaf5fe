/* The advice rules that need hardware samples: the level that served each, and whether stores are sampled. */
#include "advice/advice.h"
#include "recording.h"

#include <linux/perf_event.h>

#define HIT(level) (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
#define FROM_ANOTHER_CORE (HIT(L3) | PERF_MEM_S(SNOOP, HITM))

/* The first thread fills a block, and four others then load from all over its first `pages` pages. */
static void share_block(uint64_t pages, uint64_t data_src, bool samples_stores)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    BEGIN_IMAGE(.key = 1, .source = MW_SOURCE_PEBS, .flags = MW_PROCESS_TOUCHES);
    fault(1, 0, 1024);
    if (samples_stores)
        SAMPLE(1, 0, .ip = 1, .flags = MW_SAMPLE_HARDWARE | MW_SAMPLE_STORE);
    for (uint64_t slot = 1; slot <= 4; slot++) {
        thread(slot);
        for (uint64_t time_ms = 10; time_ms < 900; time_ms++) {
            uint64_t offset =
                MW_LINE_BYTES * g_rand_int_range(random, 0, (int)(pages * PAGE / MW_LINE_BYTES));
            IN_THREAD(SAMPLE, sample, .time_ns = time_ms * MS, .ip = 2, .address = BLOCK + offset,
                      .offset = offset, .block_bytes = 1024 * PAGE, .site = 1, .data_src = data_src,
                      .flags = MW_SAMPLE_HARDWARE | MW_SAMPLE_LOAD);
        }
    }
}

static void expect(enum mw_pattern pattern, enum mw_action action)
{
    struct mw_diagnosis *diagnosis = mw_diagnosis_new(analyse((struct mw_profile_options){ .nodes = 4 }));
    const struct mw_advice *advice = diagnosis->examined->pdata[0];
    assert_int_equal(advice->pattern, pattern);
    assert_int_equal(advice->action, action);
    mw_diagnosis_free(diagnosis);
}

static void what_caches_serve_is_left_alone(void **)
{
    share_block(1024, HIT(L3), true);
    expect(MW_PATTERN_CACHE_RESIDENT, MW_ACTION_NONE);
}

static void what_memory_serves_is_not_cached_however_small(void **)
{
    share_block(64, HIT(LOC_RAM), true);
    expect(MW_PATTERN_READ_MOSTLY, MW_ACTION_REPLICATE);
}

static void loads_alone_never_prove_that_nothing_writes(void **)
{
    share_block(1024, HIT(LOC_RAM), false);
    expect(MW_PATTERN_SHARED, MW_ACTION_INTERLEAVE);
}

static void a_line_that_another_core_changed_counts_as_written(void **)
{
    share_block(1024, FROM_ANOTHER_CORE, true);
    expect(MW_PATTERN_SHARED, MW_ACTION_INTERLEAVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(what_caches_serve_is_left_alone),
        RECORDING_TEST(what_memory_serves_is_not_cached_however_small),
        RECORDING_TEST(loads_alone_never_prove_that_nothing_writes),
        RECORDING_TEST(a_line_that_another_core_changed_counts_as_written),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
