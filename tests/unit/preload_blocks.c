/* Holds the live-block table, the graves and the ranges against plain arrays, over seeded random histories.
 */
#include "heap/blocks.h"
#include "heap/epochs.h"
#include "heap/ranges.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MODEL_BLOCKS 600
#define RANGE_PAGES 256

void mw_journal_add(int, const void *, size_t, const char *)
{
}

void mw_totals_want(uint32_t)
{
}

static unsigned short seed[3];

static uint64_t below(uint64_t limit)
{
    return ((uint64_t)nrand48(seed) << 31 | nrand48(seed)) % limit;
}

static const struct mw_block *model_find(const struct mw_block *model, uintptr_t start, uint64_t bytes)
{
    for (const struct mw_block *block = model; block < model + MODEL_BLOCKS; block++)
        if (block->bytes && block->start < start + bytes && start < block->start + block->bytes)
            return block;
    return nullptr;
}

static void assert_same(const struct mw_block *found, const struct mw_block *expected)
{
    assert_int_equal(found->start, expected->start);
    assert_int_equal(found->bytes, expected->bytes);
    assert_int_equal(found->site, expected->site);
    assert_int_equal(found->born, expected->born);
}

static void check_address(struct mw_blocks *blocks, const struct mw_block *model, uintptr_t address)
{
    struct mw_block found = { 0, 0, 0, 0 };
    const struct mw_block *expected = model_find(model, address, 1);
    assert_int_equal(mw_blocks_find(blocks, address, &found), expected != nullptr);
    if (expected)
        assert_same(&found, expected);
}

/* The space straddles a boundary of every level, and is small enough for addresses to be reused. */
static void run_history(unsigned size_bits)
{
    struct mw_blocks *blocks = mw_map(sizeof(*blocks));
    struct mw_block model[MODEL_BLOCKS] = { { 0, 0, 0, 0 } }, found = { 0, 0, 0, 0 };
    struct mw_arena arena = { nullptr, nullptr };
    uint64_t space = (uint64_t)128 << size_bits, base = ((uint64_t)1 << 46) - space / 2;
    for (unsigned step = 0; step < 6000; step++) {
        struct mw_block *entry = &model[below(MODEL_BLOCKS)], was = *entry;
        struct mw_block fresh = { base + below(space / 8) * 8,
                                  8 + below((uint64_t)1 << below(size_bits - 2)) * 8,
                                  below(1u << MW_SMALL_STAMP_BITS), 1 + below(MW_MAX_SITES - 1) };
        if (entry->bytes) {
            assert_true(mw_blocks_remove(blocks, entry->start, &found));
            assert_same(&found, entry);
            assert_false(mw_blocks_remove(blocks, entry->start, &found));
            entry->bytes = 0;
        } else if (!model_find(model, fresh.start, fresh.bytes)) {
            mw_blocks_add(blocks, &arena, fresh);
            was = *entry = fresh;
        }
        uintptr_t edges[] = { was.start - 1, was.start, was.start + was.bytes - 1, was.start + was.bytes,
                              base + below(space) };
        for (size_t i = 0; i < MW_COUNT(edges); i++)
            check_address(blocks, model, edges[i]);
    }
}

static void blocks_match_the_model(void **)
{
    static const unsigned size_bits[] = { 4, 6, 9, 13, 18, 24, 31, 38 };
    for (size_t i = 0; i < MW_COUNT(size_bits); i++) {
        seed[0] = i;
        run_history(size_bits[i]);
    }
}

static void a_wrapped_stamp_never_makes_a_new_block_old(void **)
{
    for (unsigned i = 0; i < 10000; i++) {
        uint64_t sample = ((uint64_t)5 << MW_SMALL_STAMP_BITS) - below(2000), now = sample + 1 + below(4000);
        uint64_t born = now - below(8000);
        struct mw_block block = { 4096, 32, born % (1u << MW_SMALL_STAMP_BITS), 1 };
        if (block.born)
            assert_int_equal(mw_block_born_after(&block, sample, now), born > sample);
    }
}

/* The site of the block that held the address at that time, or 0. */
static uint32_t buried_site(struct mw_graves *graves, uintptr_t address, uint64_t stamp)
{
    struct mw_block found;
    for (uint64_t number = graves->count; mw_graves_find(graves, address, stamp, &number, &found);)
        if (found.born <= stamp)
            return found.site;
    return 0;
}

static void a_grave_answers_only_for_its_life(void **)
{
    static struct mw_graves graves;
    for (unsigned i = 0; i < 1000; i++)
        mw_graves_add(&graves, (struct mw_block){ 4096, 8192, 10 * i, i }, 10 * i + 5);
    assert_int_equal(buried_site(&graves, 5000, 9903), 990);
    assert_int_equal(buried_site(&graves, 5000, 9907), 0);
    assert_int_equal(buried_site(&graves, 5000, 103), 0);
    assert_int_equal(buried_site(&graves, 100, 9903), 0);
}

static void a_rough_birth_is_never_dated_early(void **)
{
    enum {
        EPOCHS = 140000
    }; /* past the wrap of their numbers */
    static struct mw_epochs epochs;
    static struct mw_block born[EPOCHS];
    static uint64_t stamps[EPOCHS];
    assert_false(
        mw_block_is_rough(&(struct mw_block){ 4096, 4096, mw_stamp_now(), 1 })); /* a small mapping */
    mw_epochs_turn(&epochs, 7);
    for (unsigned i = 0; i < EPOCHS; i++) {
        born[i] = mw_small_unpack((uint64_t)epochs.rough_birth << MW_SMALL_BORN_SHIFT, 4096);
        stamps[i] = mw_stamp_now();
        assert_true(mw_block_is_rough(&born[i]) && mw_epochs_index(born[i].born) == 7);
        assert_true(mw_epochs_latest(&epochs, born[i].born) == UINT64_MAX);
        mw_epochs_turn(&epochs, 7);
        assert_in_range(mw_epochs_latest(&epochs, born[i].born), stamps[i], mw_stamp_now());
        unsigned earlier = i - (below(i + 1) >> below(18));
        assert_true(mw_epochs_latest(&epochs, born[earlier].born) >= stamps[earlier]);
    }
}

static bool runs_out_of_readings(struct mw_epochs *epochs)
{
    mw_epochs_turn(epochs, 0);
    for (unsigned i = 0; i < 10000; i++)
        if (!mw_epochs_take_reading(epochs))
            return true;
    return false;
}

static void missed_samples_bring_the_clock_back_for_a_while(void **)
{
    static struct mw_epochs epochs;
    uint64_t before = mw_stamp_now();
    assert_true(runs_out_of_readings(&epochs));
    for (unsigned i = 0; i < 10; i++)
        mw_epochs_count_sample(true);
    assert_false(runs_out_of_readings(&epochs));
    assert_true(mw_epochs_spared_since(&epochs, before));
    assert_false(mw_epochs_spared_since(&epochs, mw_stamp_now() + 1));
    for (unsigned i = 0; i < 5000; i++)
        mw_epochs_count_sample(false);
    assert_true(runs_out_of_readings(&epochs));
}

static void ranges_match_the_model(void **)
{
    uint32_t model[RANGE_PAGES] = {};
    for (uint32_t step = 1; step < 2000; step++) {
        uintptr_t first = below(RANGE_PAGES), last = first + below(RANGE_PAGES - first) / (1 + below(20));
        struct mw_range range = {
            first * 4096, (last + 1) * 4096, { first * 4096, 0, 0, below(3) ? step : 0 }, 0
        };
        if (range.object.site)
            mw_ranges_add(&range);
        else
            mw_ranges_remove(range.start, range.end, nullptr);
        for (uintptr_t page = 0; page < RANGE_PAGES; page++) {
            struct mw_range found;
            if (page >= first && page <= last)
                model[page] = range.object.site;
            assert_int_equal(mw_ranges_find(page * 4096 + below(4096), &found) ? found.object.site : 0,
                             model[page]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_match_the_model),
        cmocka_unit_test(a_wrapped_stamp_never_makes_a_new_block_old),
        cmocka_unit_test(a_grave_answers_only_for_its_life),
        cmocka_unit_test(a_rough_birth_is_never_dated_early),
        cmocka_unit_test(missed_samples_bring_the_clock_back_for_a_while),
        cmocka_unit_test(ranges_match_the_model),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
