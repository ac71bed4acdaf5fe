/* The vectors are what the kernel's encoders (intel/ds.c, amd/ibs.c, isa207-common.c) make of hardware codes.
 */
#include "analysis/level.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const struct {
    uint64_t data_src;
    enum mw_level level;
    bool tlb_miss;
} vectors[] = {
    /* Sandy Bridge to Granite Rapids */
    { 0x10668080082, MW_LEVEL_UNKNOWN, false },
    { 0x10268100142, MW_LEVEL_L1, false },
    { 0x1026a100142, MW_LEVEL_L1, false },
    { 0x11868100242, MW_LEVEL_LFB, false },
    { 0x10468100442, MW_LEVEL_L2, false },
    { 0x10668100842, MW_LEVEL_L3, false },
    { 0x10668400842, MW_LEVEL_L3, false },
    { 0x10668200842, MW_LEVEL_L3, false },
    { 0x10668800842, MW_LEVEL_HITM_LOCAL, false },
    { 0x11a68201042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x11e68120042, MW_LEVEL_IO, false },
    { 0x11e68140042, MW_LEVEL_IO, false },
    /* Sandy Bridge to Broadwell */
    { 0x12668208042, MW_LEVEL_REMOTE_CACHE, false },
    { 0x12668808042, MW_LEVEL_HITM_REMOTE, false },
    { 0x12668202042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x11a68501042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x11a50501042, MW_LEVEL_LOCAL_DRAM, true },
    { 0x13a68502042, MW_LEVEL_REMOTE_DRAM, false },
    /* Nehalem, Westmere */
    { 0x205100142, MW_LEVEL_L1, false },
    { 0x605800842, MW_LEVEL_HITM_LOCAL, false },
    { 0x2605202042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x1a05501042, MW_LEVEL_LOCAL_DRAM, false },
    /* Skylake-SP to Granite Rapids */
    { 0x11c68200042, MW_LEVEL_FAR_MEMORY, false },
    { 0x13c68200042, MW_LEVEL_FAR_MEMORY, false },
    { 0x13a68100042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x13a50100042, MW_LEVEL_REMOTE_DRAM, true },
    { 0x17668000042, MW_LEVEL_REMOTE_CACHE, false },
    { 0x13668800042, MW_LEVEL_HITM_REMOTE, false },
    { 0x1366a800042, MW_LEVEL_HITM_REMOTE, false },
    /* Skylake client */
    { 0x10868200042, MW_LEVEL_L3, false },
    /* Sapphire Rapids */
    { 0x20268100142, MW_LEVEL_L1, false },
    /* Crestmont */
    { 0x14668000842, MW_LEVEL_L3, false },
    { 0x11a68101042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x17a68000042, MW_LEVEL_REMOTE_CACHE, false },
    { 0x13a68800042, MW_LEVEL_HITM_REMOTE, false },
    /* Lion Cove */
    { 0x10a68100042, MW_LEVEL_LFB, false },
    { 0x10668800882, MW_LEVEL_HITM_LOCAL, false },
    { 0x10c68100042, MW_LEVEL_L3, false },
    /* Diamond Rapids */
    { 0x2011a68101042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x2013a68102042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x1412668808842, MW_LEVEL_HITM_REMOTE, false },
    { 0x1c11a68100042, MW_LEVEL_IO, false },
    /* Store, Sandy/Ivy Bridge */
    { 0x48080144, MW_LEVEL_L1, false },
    { 0x48080184, MW_LEVEL_UNKNOWN, false },
    /* Store, Haswell to Ice Lake */
    { 0x1e05080144, MW_LEVEL_L1, false },
    { 0x5080144, MW_LEVEL_L1, false },
    { 0x1e05080184, MW_LEVEL_UNKNOWN, false },
    { 0x5080184, MW_LEVEL_UNKNOWN, false },
    /* Store, Sapphire Rapids */
    { 0x10268100144, MW_LEVEL_L1, false },
    { 0x10668080084, MW_LEVEL_UNKNOWN, false },
    /* AMD, 6.12 on */
    { 0x229080142, MW_LEVEL_L1, false },
    { 0x429080442, MW_LEVEL_L2, false },
    { 0x1829080242, MW_LEVEL_LFB, false },
    { 0x1a29081042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x103a29082042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x103629090042, MW_LEVEL_REMOTE_CACHE, false },
    { 0x229080144, MW_LEVEL_L1, false },
    { 0x1e29080024, MW_LEVEL_UNKNOWN, false },
    { 0x81629088842, MW_LEVEL_L3, false },
    { 0x81629808842, MW_LEVEL_HITM_LOCAL, false },
    { 0x629080842, MW_LEVEL_L3, false },
    { 0x83629088042, MW_LEVEL_L3, false },
    { 0x83629808042, MW_LEVEL_HITM_LOCAL, false },
    { 0x103629810042, MW_LEVEL_HITM_REMOTE, false },
    { 0x1229080002, MW_LEVEL_FAR_MEMORY, false },
    { 0x103229080002, MW_LEVEL_FAR_MEMORY, false },
    /* AMD, 6.1 */
    { 0x29080142, MW_LEVEL_L1, false },
    { 0x29081042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x29082042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x29088042, MW_LEVEL_L3, false },
    { 0x29090042, MW_LEVEL_REMOTE_CACHE, false },
    /* POWER9 */
    { 0x201042, MW_LEVEL_LOCAL_DRAM, false },
    { 0x202042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x810042, MW_LEVEL_HITM_REMOTE, false },
    /* POWER10 */
    { 0x183a00202042, MW_LEVEL_REMOTE_DRAM, false },
    { 0x82400800442, MW_LEVEL_HITM_LOCAL, false },
    /* No information */
    { 0x1e05080021, MW_LEVEL_UNKNOWN, false },
    /* No information, up to 6.1 */
    { 0x5080021, MW_LEVEL_UNKNOWN, false },
    /* No information, POWER */
    { 0x0, MW_LEVEL_UNKNOWN, false },
};

static void every_vector_has_its_level(void **)
{
    for (size_t i = 0; i < sizeof(vectors) / sizeof(*vectors); i++) {
        uint64_t value = vectors[i].data_src;
        if (mw_level_of(value) != vectors[i].level || mw_level_tlb_miss(value) != vectors[i].tlb_miss)
            fail_msg("%#llx is %s, TLB miss %d; expected %s, %d", (unsigned long long)value,
                     mw_level_names[mw_level_of(value)], mw_level_tlb_miss(value),
                     mw_level_names[vectors[i].level], vectors[i].tlb_miss);
    }
}

static void silence_about_the_tlb_is_not_a_hit(void **)
{
    assert_true(mw_level_tlb_known(0x10268100142));
    assert_true(mw_level_tlb_known(0x11a50501042));
    assert_false(mw_level_tlb_known(0x205100142));  /* Nehalem */
    assert_false(mw_level_tlb_known(0x1e05080144)); /* a Haswell store */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_has_its_level),
        cmocka_unit_test(silence_about_the_tlb_is_not_a_hit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
