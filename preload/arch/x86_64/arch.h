/* What the preload needs from a processor. A port supplies this folder's files and nothing else. */
#ifndef MW_ARCH_H
#define MW_ARCH_H

#include <stdint.h>
#include <ucontext.h>

/* The sampled registers, in the order in which perf writes them. */
enum mw_register {
    MW_REG_AX,
    MW_REG_BX,
    MW_REG_CX,
    MW_REG_DX,
    MW_REG_SI,
    MW_REG_DI,
    MW_REG_BP,
    MW_REG_SP,
    MW_REG_IP,
    MW_REG_FLAGS,
    MW_REG_R8,
    MW_REGISTERS = MW_REG_R8 + 8
};

#define MW_ARCH_PERF_REGISTERS 0xff03ffu
#define MW_ARCH_ADDRESS_BITS 47
/* glibc's thread descriptor lies above the thread pointer, and static TLS below it. */
#define MW_ARCH_TCB_BYTES 2304
/* libunwind's numbers, which are DWARF's. */
#define MW_ARCH_UNWIND_BP 6
#define MW_ARCH_UNWIND_SP 7
#define MW_ARCH_UNWIND_IP 16

/* Returns -errno on failure. Leaves errno alone and is no cancellation point. */
static inline long mw_arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t mw_arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uintptr_t mw_arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* Makes zeroed memory at `pointer` serve as a thread pointer: the ABI wants it to point to itself. */
static inline void mw_arch_init_thread_pointer(uintptr_t *pointer)
{
    pointer[0] = pointer[2] = (uintptr_t)pointer;
}

static inline void mw_arch_registers_from_context(const ucontext_t *context, uint64_t *registers)
{
    static const uint8_t order[MW_REGISTERS] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                                 REG_RBP, REG_RSP, REG_RIP, REG_EFL, REG_R8,  REG_R9,
                                                 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
    for (unsigned i = 0; i < MW_REGISTERS; i++)
        registers[i] = context->uc_mcontext.gregs[order[i]];
}

void mw_arch_call_on_stack(void (*function)(void *), void *argument, void *stack_top);
/* Starts a kernel thread that libc knows nothing of. It ends when `function` returns. */
long mw_arch_clone(unsigned long flags, void *stack_top, int *tid, void *thread_pointer,
                   void (*function)(void));
/* The sa_restorer of a handler installed by the raw system call. */
void mw_arch_return_from_signal(void);

#endif
