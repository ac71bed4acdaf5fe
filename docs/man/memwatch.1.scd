memwatch(1)

# NAME

memwatch - find the allocations that suffer remote NUMA accesses

# SYNOPSIS

*memwatch* _command_ [_options_] ...

*LD_PRELOAD=libmemwatch.so* _program_ [_argument_...]

# DESCRIPTION

*libmemwatch.so* samples the memory accesses of each thread of an unmodified,
dynamically linked program, attributes them to its allocations, and writes a
recording. *memwatch* reads the recording and says which objects are accessed
from another node, why, and what to change.

On a machine with several nodes, placement is measured. On one node it is
predicted, for any number of nodes, from the thread that first touched each
page. Build the program with *-g* to get source lines.

# COMMANDS

*memwatch-record*(1)
	Run a program with the library preloaded.

*memwatch-report*(1)
	Rank the objects, as text, JSON, CSV, Markdown, HTML, folded stacks or pprof.

*memwatch-show*(1)
	Show one object in depth.

*memwatch-plan*(1)
	Write a placement plan, to try the advice without recompiling.

*memwatch-diff*(1)
	Judge a run against an earlier one.

*memwatch-check*(1), *memwatch-budget*(1)
	Judge a run against a budget, and write a first budget.

*memwatch-import*(1)
	Make a recording of a *perf mem* or *perf c2c* file.

*memwatch-doctor*(1)
	Say what this machine can measure, and how to get more.

*memwatch --help* lists the commands, and *memwatch --version* prints the version.

# ENVIRONMENT

Each option of *memwatch-record*(1) is a variable that the library reads, so
*--max-mb* is *MEMWATCH_MAX_MB*, and *--output* is *MEMWATCH_OUT*. The chief ones:

*MEMWATCH_OUT*
	The recording's folder. Nothing in it is ever overwritten.

*MEMWATCH_SOURCE*
	*auto* (the default), *pebs*, *ibs*, *timer*, *signal* or *none*.

*MEMWATCH_PLAN*
	A placement plan to apply.

*MEMWATCH_QUIET*
	Set to 1 to drop the start-up line on standard error.

*memwatch* itself reads:

*NO_COLOR*
	Set it for plain text on a terminal.

*DEBUGINFOD_URLS*
	Servers to ask for debug information.

# FILES

_./memwatch-PROGRAM-PID/_
	The recording, unless *MEMWATCH_OUT* names another folder.

_memwatch.h_
	Optional calls that name objects, mark phases and report custom pools.

# EXIT STATUS

Every command exits 2 on an error. *diff* and *check* exit 0 for a pass, 1 for a
regression and 3 when there is too little data to say. *record* passes on the
program's status.

# EXAMPLES

```
memwatch record -o before -- ./app
memwatch report before -o report.html
memwatch plan before > app.plan
memwatch record -o after --plan app.plan -- ./app
memwatch diff before after
```

# SEE ALSO

*numactl*(8), *perf-mem*(1), *numa*(7)

The manual is in _share/doc/memwatch_ under the installation's prefix.
