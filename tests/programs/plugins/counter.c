/* Another preloaded library, as a pinning tool or an RDMA cache is: it must see the program's calls and no
 * others. */
#include "../scenario.h"

#include <dlfcn.h>
#include <sys/mman.h>

static int threads, unmappings;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *argument)
{
    threads++;
    return ((typeof(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attr, routine, argument);
}

int munmap(void *start, size_t bytes)
{
    unmappings++;
    return ((typeof(&munmap))dlsym(RTLD_NEXT, "munmap"))(start, bytes);
}

__attribute__((destructor)) static void show(void)
{
    printf("%d threads, %d unmappings\n", threads, unmappings);
}
