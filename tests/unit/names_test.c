#include "symbols/names.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void functions_lose_mangling_and_clone_suffixes(void **)
{
    static const char *const cases[][3] = {
        { "solve.constprop.0.isra.0", "solve", "solve" },
        { "solve._omp_fn.3", "solve", "solve" },
        { "memcpy@@GLIBC_2.14", "memcpy", "memcpy" },
        { "_ZN3sim4GridImE4growEm.part.0.cold", "sim::Grid<unsigned long>::grow", "grow" },
        { "_Z4makeIiEPT_m", "make<int>", "make" },
        { "_Z9make_gridITkSt14floating_pointdQgtstT_Li2EEDam", "make_grid", "make_grid" },
        { "_ZN3sim4GridIdE4growITkSt8integralmQgtstT_Li2EEEvS1_", "sim::Grid<double>::grow", "grow" },
        { "_ZSt9bit_widthITkSt18__unsigned_integerjEiT_", "std::bit_width", "bit_width" },
        { "_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()", "operator()" },
        { "_ZN3sim4nameB5cxx11Ev", "sim::name[abi:cxx11]", "name" },
        { "__fields_MOD_solve", "fields::solve", "solve" },
        { "_ZN3app4mesh4load17h0123456789abcdefE.llvm.77", "app::mesh::load", "load" },
        { "_ZN38_$LT$app..Mesh$u20$as$u20$app..Run$GT$3run17h0123456789abcdefE",
          "<app::Mesh as app::Run>::run", "run" },
        { "_RNvNtCs1234_3app4mesh4load", "app::mesh::load", "load" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = mw_name_function(cases[i][0]), *plain = mw_name_plain(name);
        assert_string_equal(name, cases[i][1]);
        assert_string_equal(plain, cases[i][2]);
    }
}

static void variables_keep_their_symbol(void **)
{
    static const char *const cases[][2] = {
        { "table.12", "table" },
        { "table.lto_priv.0", "table" },
        { "stdout@GLIBC_2.2.5", "stdout" },
        { "_ZN3sim5cellsE", "sim::cells" },
        { "__fields_MOD_density", "__fields_MOD_density" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = mw_name_variable(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_lose_mangling_and_clone_suffixes),
        cmocka_unit_test(variables_keep_their_symbol),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
