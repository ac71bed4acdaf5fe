/* Counts of accesses from made-up loop counters, whose true number of turns is known. */
#include "analysis/traffic.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SAMPLES 2000
#define TURNS_A_SAMPLE 100000

/* Counted over true accesses. Every other stretch of 20 samples runs `speedup` times as fast. */
static double counted_part(int64_t loop_turns, double speedup)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct mw_traffic_counter *counter = mw_traffic_begin();
    struct mw_object object = {};
    int64_t made = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        int64_t before = made % loop_turns;
        made +=
            (int64_t)(TURNS_A_SAMPLE * g_rand_double_range(random, 0.9, 1.1) * (i / 20 % 2 ? speedup : 1));
        struct mw_sample_record sample = { .address = g_rand_int(random),
                                           .turns = (int32_t)(made % loop_turns - before),
                                           .accesses_a_turn = 1 };
        mw_traffic_add(counter, 0, i, 1, &sample, &object);
    }
    mw_traffic_finish(counter);
    return object.traffic.accesses / (double)made;
}

static void a_long_loop_is_counted(void **)
{
    assert_float_equal(counted_part(20 * TURNS_A_SAMPLE, 1), 1, 0.02);
}

static void so_it_is_while_the_machine_changes_speed(void **)
{
    assert_float_equal(counted_part(20 * TURNS_A_SAMPLE, 2.2), 1, 0.05);
}

static void a_loop_that_begins_again_many_times_between_samples_is_not(void **)
{
    for (int64_t turns = 1000; turns < TURNS_A_SAMPLE / 10; turns += 777) {
        assert_true(counted_part(turns, 1) == 0);
        assert_true(counted_part(turns, 2.2) == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_loop_is_counted),
        cmocka_unit_test(so_it_is_while_the_machine_changes_speed),
        cmocka_unit_test(a_loop_that_begins_again_many_times_between_samples_is_not),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
