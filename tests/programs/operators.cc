// One block through each form of new, after a failed one.
#include "scenario.h"

#include <new>

struct Plain {
    char bytes[8192];
};

struct alignas(256) Aligned {
    char bytes[8192];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are not expressions */
#define FORM(name, Type, make, release)                                                                      \
    static APART void name()                                                                                 \
    {                                                                                                        \
        Type *block = static_cast<Type *>(keep(make));                                                       \
        CHECK(reinterpret_cast<uintptr_t>(block) % alignof(Type) == 0);                                      \
        hammer_for(block, sizeof(Type), 0.03);                                                               \
        release block;                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FORM(form_single, Plain, new Plain, delete)
FORM(form_array, Plain, new Plain[3], delete[])
FORM(form_nothrow, Plain, new (std::nothrow) Plain, delete)
FORM(form_aligned, Aligned, new Aligned, delete)
FORM(form_aligned_array, Aligned, new (std::nothrow) Aligned[3], delete[])

int main(int argc, char **)
{
    volatile size_t too_much = SIZE_MAX / 4;
    try {
        if (argc > 1)
            delete[] static_cast<char *>(keep(new char[too_much]));
    } catch (const std::bad_alloc &) {
        puts("bad_alloc");
    }
    form_single();
    form_array();
    form_nothrow();
    form_aligned();
    form_aligned_array();
}
