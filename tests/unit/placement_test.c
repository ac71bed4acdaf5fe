/* Each test writes a few touches and samples, and checks the node and cause found for each sample. */
#include "recording.h"

#include <linux/mempolicy.h>

#define PREDICTING .flags = MW_PROCESS_TOUCHES

/* A word for each sample of the costliest object: its thread's node, its page's node, and the cause. */
static void expect(unsigned nodes, const char *expected)
{
    static const char causes[MW_CAUSES + 1] = "-fpri";
    const struct mw_object *object =
        analyse((struct mw_profile_options){ .nodes = nodes })->objects->pdata[0];
    g_autoptr(GString) found = g_string_new(nullptr);
    for (size_t i = 0; i < object->count; i++) {
        const struct mw_access *access = &object->accesses[i];
        g_string_append_printf(found, "%s%d>%c%c", i ? " " : "", access->cpu_node,
                               access->page_node == MW_NO_NODE ? '?' : '0' + access->page_node,
                               causes[access->cause]);
    }
    assert_string_equal(found->str, expected);
}

static void the_latest_fault_places_a_page_for_any_node_count(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 0, 8);
    thread(3);
    fault(50, 2, 1);
    thread(2);
    SAMPLE(20, 2);
    SAMPLE(60, 2);
    SAMPLE(60, 3);
    expect(4, "2>0f 2>3f 2>0f");
    expect(0, "0>0f 0>1f 0>0f");
}

static void a_huge_page_is_placed_whole(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    thread(1);
    IN_THREAD(TOUCH, touch, .start = BLOCK + 7 * PAGE, .bytes = PAGE, .page_bytes = 512 * PAGE);
    SAMPLE(5, 0);
    SAMPLE(5, 511);
    SAMPLE(5, 512);
    expect(4, "1>1f 1>1f 1>1i");
    assert_int_equal(made.profile->inferred, 1);
}

static void moved_pages_keep_their_node(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 0, 4);
    IN_THREAD(TOUCH, touch, .time_ns = 9 * MS, .start = BLOCK, .bytes = 4 * PAGE,
              .caller = BLOCK + 2000 * PAGE, .kind = MW_TOUCH_MOVED);
    SAMPLE(10, 1);
    thread(2);
    fault(2, 2001, 1);
    expect(4, "0>2f");
}

static void a_read_counts_only_where_no_fault_does(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 0, 1);
    thread(1);
    IN_THREAD(TOUCH, touch, .time_ns = 2 * MS, .start = BLOCK, .bytes = 4 * PAGE, .kind = MW_TOUCH_READ_INTO);
    thread(2);
    IN_THREAD(TOUCH, touch, .time_ns = 3 * MS, .start = BLOCK, .bytes = 4 * PAGE, .kind = MW_TOUCH_READ_INTO);
    SAMPLE(5, 0);
    SAMPLE(5, 3);
    expect(4, "2>0f 2>1i");
}

static void lost_faults_are_bridged(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 50, 1);
    SAMPLE(90, 49);
    thread(1);
    fault(2, 0, 4);
    IN_THREAD(LOSS, loss, .kind = MW_LOSS_TOUCHES, .count = 95);
    fault(3, 100, 4);
    expect(4, "0>1i");
}

static void lost_faults_are_not_guessed_where_threads_take_turns(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    for (unsigned slot = 0; slot < 2; slot++) {
        thread(slot);
        for (unsigned page = 4 * slot; page < 200; page += 8)
            fault(1, page, 4);
        IN_THREAD(LOSS, loss, .kind = MW_LOSS_TOUCHES, .count = 300);
        fault(60, 800 + 4 * slot, 4);
    }
    SAMPLE(90, 5);
    SAMPLE(90, 300);
    expect(4, "1>1f 1>?-");
}

static void old_pages_are_recycled_unless_the_allocator_just_touched_them(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 0, 1);
    fault(99, 1, 1);
    thread(1);
    SAMPLE(200, 0, .born_us = 100000);
    SAMPLE(200, 1, .born_us = 100000);
    expect(2, "1>0r 1>0f");
}

static void a_stack_is_its_threads_own_whatever_lay_there_before(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    IN_PROCESS(SITE, site, nullptr, .id = 1, .kind = MW_SITE_STACK, .depth = 1);
    fault(1, 1000, 1);
    fault(50, 1023, 1);
    thread(1);
    SAMPLE(60, 1000, .born_us = 50000);
    SAMPLE(60, 1022, .born_us = 50000);
    expect(2, "1>1i 1>1i");
}

static void a_child_inherits_pages_until_it_writes(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    thread(2);
    fault(1, 0, 2);
    thread(3);
    fault(20, 0, 1);
    BEGIN_IMAGE(.key = 2, .parent_key = 1, .time_ns = 10 * MS, PREDICTING);
    fault(30, 1, 1);
    SAMPLE(40, 0);
    SAMPLE(40, 1);
    expect(4, "1>2f 1>1f");
}

static void faults_after_a_short_lived_fork_move_nothing(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fault(1, 0, 2);
    thread(1);
    fault(11, 0, 1);
    fault(20, 1, 1);
    SAMPLE(40, 0);
    SAMPLE(40, 1);
    BEGIN_IMAGE(.key = 2, .parent_key = 1, .time_ns = 10 * MS, PREDICTING);
    made.end_ns = 12 * MS;
    expect(4, "1>1f 1>0f");
}

static void a_segment_is_one_object_placed_by_its_earliest_touch(void **)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        uint64_t first_page = 100 * rank;
        BEGIN_IMAGE(.key = 1 + rank, .time_ns = rank, .rank_plus_1 = 3 + rank, PREDICTING);
        IN_PROCESS(SITE, site, rank ? "/dev/shm/b" : "/dev/shm/a", .id = 2, .kind = MW_SITE_SHARED);
        IN_PROCESS(SITE_TOTAL, site_total, nullptr, .id = 2, .allocations = 1, .bytes = 2 * PAGE);
        IN_PROCESS(MAPPING, mapping, nullptr, .start = BLOCK + first_page * PAGE, .bytes = 2 * PAGE,
                   .segment = 7, .site = 2);
        fault(1, first_page + rank, 1);
        fault(2, first_page + !rank, 1);
        IN_THREAD(SAMPLE, sample, .time_ns = 5 * MS, .address = BLOCK + first_page * PAGE, .site = 2);
    }
    expect(4, "2>2f 3>2f");
    assert_int_equal(((struct mw_object *)made.profile->objects->pdata[0])->bytes, 2 * PAGE);
}

static void processes_take_the_lowest_free_slot(void **)
{
    const uint64_t starts_ms[] = { 0, 10, 15, 30 }, ends_ms[] = { 99, 20, 99, 99 };
    for (uint64_t i = 0; i < 4; i++) {
        BEGIN_IMAGE(.key = 1 + i, .time_ns = starts_ms[i] * MS, PREDICTING);
        made.end_ns = ends_ms[i] * MS;
        SAMPLE(starts_ms[i], 0);
    }
    expect(4, "0>0i 1>1i 2>2i 1>1i");
}

static void pin_threads(uint64_t cpus_allowed, uint64_t last_cpu)
{
    BEGIN_IMAGE(.key = 1, .cpus_allowed = cpus_allowed, PREDICTING);
    for (uint64_t slot = 0; slot < 3; slot++) {
        thread(slot);
        IN_THREAD(AFFINITY, affinity, .cpus = 1, .first_cpu = slot < 2 ? 6 : last_cpu);
        fault(1, slot, 1);
        SAMPLE(5, 0);
    }
}

static void threads_pinned_to_one_cpu_belong_together(void **)
{
    pin_threads(8, 2);
    expect(2, "0>0f 0>0f 1>0f");
}

static void a_run_confined_to_one_cpu_is_not_pinned(void **)
{
    pin_threads(1, 6);
    expect(4, "0>0f 1>0f 2>0f");
}

static void policies_override_first_touch(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    fact(NODE_DIR "online", "0\n");
    thread(1);
    fault(1, 9, 2);
    IN_THREAD(POLICY, policy, .time_ns = 2 * MS, .mode = MPOL_INTERLEAVE, .nodes = { 1 });
    IN_THREAD(POLICY, policy, .time_ns = 2 * MS, .start = BLOCK + 8 * PAGE, .bytes = 2 * PAGE,
              .mode = MPOL_BIND, .nodes = { 1 });
    IN_THREAD(POLICY, policy, .time_ns = 2 * MS, .start = BLOCK + 10 * PAGE, .bytes = PAGE, .mode = MPOL_BIND,
              .flags = MPOL_MF_MOVE, .nodes = { 1 });
    fault(3, 0, 9);
    for (uint64_t page = 5; page < 11; page++)
        SAMPLE(9, page);
    expect(4, "1>1p 1>2p 1>3p 1>0p 1>1f 1>0p");
}

static void measure(const char *balancing)
{
    BEGIN_IMAGE(.key = 1, .flags = MW_PROCESS_TOUCHES | MW_PROCESS_PAGE_NODES);
    fact(NODE_DIR "online", "0,8\n");
    fact(NODE_DIR "node0/cpulist", "0-1\n");
    fact(NODE_DIR "node8/cpulist", "2-3\n");
    fact("/proc/sys/kernel/numa_balancing", balancing);
    fault(1, 0, 1);
    SAMPLE(5, 0, .cpu = 3, .node_plus_1 = 9);
    SAMPLE(5, 0, .cpu = 3);
    SAMPLE(5, 1, .cpu = 0);
}

static void an_unanswered_page_is_unknown_unless_its_fault_settles_it(void **)
{
    measure("0\n");
    expect(0, "1>1f 1>0f 0>?i");
    assert_int_equal(made.profile->nodes->placement, MW_PLACEMENT_MEASURED);
}

static void with_balancing_no_fault_settles_a_page(void **)
{
    measure("1\n");
    expect(0, "1>1f 1>?f 0>?i");
}

static void without_nodes_or_touches_nothing_shows_as_zero(void **)
{
    BEGIN_IMAGE(.key = 1, .source = MW_SOURCE_SIGNAL);
    SAMPLE(5, 0);
    json_auto_t *document = mw_document_new(analyse((struct mw_profile_options){ .nodes = 4 }), nullptr);
    json_t *run = json_object_get(document, "run"),
           *object = json_array_get(json_object_get(document, "objects"), 0);
    assert_string_equal(mw_json_text(run, "placement"), "unknown");
    assert_int_equal(json_unpack(object, "{sn sn sn sn}", "local", "remote", "matrix", "pages"), 0);
    assert_int_equal(json_unpack(run, "{sn sn sn}", "local", "remote", "node_load"), 0);
    assert_non_null(strstr(mw_json_text(json_array_get(json_object_get(run, "notes"), 0), "text"),
                           "perf_event_paranoid"));
}

static void a_window_or_phase_selects_samples(void **)
{
    BEGIN_IMAGE(.key = 1, PREDICTING);
    IN_PROCESS(MARK, mark, "solve", .time_ns = 30 * MS);
    IN_PROCESS(MARK, mark, "save", .time_ns = 90 * MS);
    for (uint64_t time_ms = 0; time_ms < 100; time_ms++)
        SAMPLE(time_ms, 0);
    assert_int_equal(analyse((struct mw_profile_options){ .from_ns = 10 * MS, .to_ns = 35 * MS })->samples,
                     25);
    assert_int_equal(analyse((struct mw_profile_options){ .phase = "solve" })->samples, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(the_latest_fault_places_a_page_for_any_node_count),
        RECORDING_TEST(a_huge_page_is_placed_whole),
        RECORDING_TEST(moved_pages_keep_their_node),
        RECORDING_TEST(a_read_counts_only_where_no_fault_does),
        RECORDING_TEST(lost_faults_are_bridged),
        RECORDING_TEST(lost_faults_are_not_guessed_where_threads_take_turns),
        RECORDING_TEST(old_pages_are_recycled_unless_the_allocator_just_touched_them),
        RECORDING_TEST(a_stack_is_its_threads_own_whatever_lay_there_before),
        RECORDING_TEST(a_child_inherits_pages_until_it_writes),
        RECORDING_TEST(faults_after_a_short_lived_fork_move_nothing),
        RECORDING_TEST(a_segment_is_one_object_placed_by_its_earliest_touch),
        RECORDING_TEST(processes_take_the_lowest_free_slot),
        RECORDING_TEST(threads_pinned_to_one_cpu_belong_together),
        RECORDING_TEST(a_run_confined_to_one_cpu_is_not_pinned),
        RECORDING_TEST(policies_override_first_touch),
        RECORDING_TEST(an_unanswered_page_is_unknown_unless_its_fault_settles_it),
        RECORDING_TEST(with_balancing_no_fault_settles_a_page),
        RECORDING_TEST(without_nodes_or_touches_nothing_shows_as_zero),
        RECORDING_TEST(a_window_or_phase_selects_samples),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
