#include "trace/spans.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SPACE 200
#define TIMES 30

struct range {
    uint64_t start, end, time;
};

static void check_point(struct mw_spans *spans, const struct range *ranges, int count, uint64_t address,
                        uint64_t time)
{
    const struct range *latest = nullptr, *earliest = nullptr;
    for (const struct range *range = ranges; range < ranges + count; range++) {
        if (address < range->start || address >= range->end)
            continue;
        if (range->time <= time && (!latest || range->time >= latest->time))
            latest = range;
        if (range->time >= time && (!earliest || range->time < earliest->time))
            earliest = range;
    }
    assert_ptr_equal(mw_spans_latest(spans, address, time), latest);
    assert_ptr_equal(mw_spans_earliest(spans, address, time), earliest);
}

static void agrees_with_a_linear_search(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct range ranges[70];
    for (int count = 0; count < (int)G_N_ELEMENTS(ranges); count++) {
        struct mw_spans *spans = nullptr;
        for (int i = 0; i < count; i++) {
            uint64_t start = g_rand_int_range(random, 0, SPACE),
                     bytes = g_rand_int_range(random, 0, i % 3 ? 9 : SPACE);
            ranges[i] = (struct range){ start, start + bytes, g_rand_int_range(random, 0, TIMES) };
            mw_spans_add(&spans, start, bytes, ranges[i].time, &ranges[i]);
        }
        for (int address = 0; address < 2 * SPACE; address++)
            check_point(spans, ranges, count, address % 2 ? address : g_rand_int_range(random, 0, 2 * SPACE),
                        g_rand_int_range(random, 0, TIMES));
        mw_spans_free(spans);
    }
}

static void finds_the_nearest_range_within_bounds(void **state)
{
    struct mw_spans *spans = nullptr;
    mw_spans_add(&spans, 10, 10, 0, state);
    mw_spans_add(&spans, 50, 10, 0, state);
    assert_int_equal(mw_spans_nearest(spans, 25, 0, 100), 19);
    assert_int_equal(mw_spans_nearest(spans, 45, 0, 100), 50);
    assert_int_equal(mw_spans_nearest(spans, 25, 20, 100), 50);
    assert_int_equal(mw_spans_nearest(spans, 25, 20, 50), 25);
    assert_int_equal(mw_spans_nearest(spans, 3, 0, 100), 10);
    assert_int_equal(mw_spans_nearest(spans, 90, 0, 100), 59);
    mw_spans_free(spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_linear_search),
        cmocka_unit_test(finds_the_nearest_range_within_bounds),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
