/* dlclose, unlike dlopen and dlsym, does not care who calls it, and so can be wrapped. */
#include "hooks/next.h"
#include "plan/walker.h"
#include "runtime/process.h"
#include "unwind/modules.h"
#include "unwind/paths.h"

#include <dlfcn.h>

MW_NEXT_ENTRY(dlclose);

/* Samples must be decoded, and the module recorded, while it is still there. */
static void before_unloading(struct mw_thread *, void *)
{
    mw_modules_refresh();
    mw_threads_settle_all();
}

static void after_unloading(struct mw_thread *, void *)
{
    mw_modules_rescan(mw_paths_forget);
}

MW_EXPORT int dlclose(void *handle)
{
    struct mw_thread *self = mw_thread_ready();
    if (self)
        mw_aside(self, before_unloading, nullptr);
    int result = MW_NEXT(dlclose)(handle);
    self = self ? self : mw_walker();
    if (self)
        mw_aside(self, after_unloading, nullptr);
    return result;
}
