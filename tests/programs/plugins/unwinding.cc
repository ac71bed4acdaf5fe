// C++ for a C program to load: its destructors and exceptions must work as they do unwatched.
#include "../scenario.h"

#include <execinfo.h>
#include <new>
#include <vector>

namespace
{
struct Noisy {
    ~Noisy()
    {
        puts("destructor ran");
    }
};

void *exits(void *)
{
    Noisy noisy;
    pthread_exit(nullptr);
}

void *waits(void *)
{
    Noisy noisy;
    for (;;)
        pause();
}

int handler_calls;

void give_up()
{
    if (++handler_calls == 2)
        std::set_new_handler(nullptr);
}
} // namespace

extern "C" void plugin_unwind()
{
    join(spawn(exits, nullptr));
    pthread_t waiting = spawn(waits, nullptr);
    pthread_cancel(waiting);
    join(waiting);
    volatile size_t too_much = SIZE_MAX / 4;
    std::set_new_handler(give_up);
    try {
        delete[] static_cast<char *>(keep(new char[too_much]));
    } catch (const std::bad_alloc &) {
        printf("bad_alloc after %d calls of the handler\n", handler_calls);
    }
    CHECK(!keep(new (std::nothrow) char[too_much]));
    std::vector<char> after(100000);
    hammer_for(after.data(), after.size(), 0.08);
    void *frames[16];
    printf("%d frames\n", backtrace(frames, 16));
}
