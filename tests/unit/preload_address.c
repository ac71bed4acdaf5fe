/*
 * Holds the address decoder against the processor. Each piece of code runs twice: with its target page
 * protected, so that the fault reports the true address, and then up to a trap, whose registers are the
 * sample.
 */
#include "address.h"
#include "os/sys.h"
#include "runtime/process.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

/* Stands in for runtime/process.c, which needs the wrappers. */
MW_HIDDEN struct mw_process mw_process;

#define TRAP_FLAG "pushf; orl $0x100, (%rsp); popf; "

/* Each piece gets a target page in the low 4 GB in rdi, and the page's distance from the thread pointer in
 * rsi. */
#define PIECE(name, code)                                                                                    \
    void name(char *, uintptr_t);                                                                            \
    __asm__(".text; .fill 80, 1, 0x90; " #name ": " code "; ud2")

static alignas(4096) __attribute__((used)) char global_page[4096];
static __attribute__((used)) uintptr_t word;
static __attribute__((used)) int32_t indices[8] = { 5, 5, 5, 5, 5, 5, 5, 5 };

PIECE(base_only, "mov (%rdi), %rax");
PIECE(base_index_scale, "mov $37, %ecx; movss -12(%rdi, %rcx, 4), %xmm0");
PIECE(high_registers, "mov %rdi, %r13; mov $9, %r10d; mov %eax, 0x100(%r13, %r10, 8)");
PIECE(index_only, "shr $3, %rdi; addl $1, 24(, %rdi, 8)");
PIECE(rip_relative, "movl $7, global_page + 72(%rip)");
PIECE(in_tls, "mov %fs:0x28(%rsi), %rax");
PIECE(narrow_address, "movabs $0x1234500000040, %rbx; add %rdi, %rbx; mov (%ebx), %eax");
PIECE(push, "lea 512(%rdi), %rsp; push %rax");
PIECE(pop, "lea 512(%rdi), %rsp; pop %rcx");
PIECE(string_store, "add $80, %rdi; stosq");
PIECE(string_backwards, "lea 80(%rdi), %rsi; std; lodsl");
PIECE(vector_store, "movups %xmm0, 48(%rdi)");
PIECE(locked, "lock xadd %eax, 128(%rdi)");
PIECE(fused_compare, "cmpl $-1, 20(%rdi); je 1f; ud2; 1:");
PIECE(copy, "mov %rdi, %rsi; add $2048, %rdi; mov $100, %ecx; " TRAP_FLAG "rep movsb");
PIECE(load_then_arithmetic, "movups 64(%rdi), %xmm0; add $16, %rdi; addps %xmm0, %xmm1; xor %eax, %eax");
PIECE(load_then_division, "movups 64(%rdi), %xmm0; divps %xmm0, %xmm1");
PIECE(load_then_lost_base, "mov 64(%rdi), %rax; shr $1, %rdi");
PIECE(remainder_as_index, "mov $47, %eax; mov $10, %ecx; " TRAP_FLAG
                          "jmp 1f; 1: xor %edx, %edx; div %rcx; mov (%rdi, %rdx, 8), %rax");
PIECE(load_address, "lea 8(%rdi), %rax");
PIECE(wide_nop, "nopw 8(%rdi, %rdi)");
PIECE(prefetch, "prefetcht0 8(%rdi)");
/* Gathers, each sampled just after it. Every lane of `indices` holds 5. */
#define GATHER "vpcmpeqd %ymm2, %ymm2, %ymm2; vpgatherdd %ymm2, 8(%rdi, %ymm1, 4), %ymm0; "
#define LOAD_INDICES "lea indices(%rip), %rcx; vmovdqu (%rcx), %ymm1; "
PIECE(gather_loaded, LOAD_INDICES "add $32, %rcx; " GATHER);
PIECE(gather_negative,
      "add $2048, %rdi; vpxor %ymm3, %ymm3, %ymm3; vpsubd indices(%rip), %ymm3, %ymm1; " GATHER);
PIECE(gather_worked_out,
      "mov $3, %eax; vmovd %eax, %xmm3; vpbroadcastd %xmm3, %ymm3; " LOAD_INDICES
      "vpmulld %ymm3, %ymm1, %ymm1; vpcmpeqd %ymm4, %ymm4, %ymm4; vpaddd %ymm4, %ymm1, %ymm1; "
      "vpslld $2, %ymm1, %ymm1; " GATHER);
PIECE(gather_of_pointers,
      "vmovq %rdi, %xmm3; vpbroadcastq %xmm3, %ymm3; vpmovsxdq indices(%rip), %ymm1; "
      "vpaddq %ymm3, %ymm1, %ymm1; vpcmpeqd %ymm2, %ymm2, %ymm2; vpgatherqq %ymm2, (, %ymm1), %ymm0");
PIECE(gather_constant_far_above,
      "vpbroadcastd indices(%rip), %ymm3; test %rdi, %rdi; jnz 1f; vpxor %ymm3, %ymm3, %ymm3; "
      "ret; 1: .fill 40, 1, 0x90; vpaddd %ymm3, %ymm3, %ymm1; " GATHER);
PIECE(gather_shuffled, LOAD_INDICES "vpshufd $1, %ymm1, %ymm1; " GATHER);
PIECE(gather_stepped_out_of_sight,
      LOAD_INDICES "mov $3, %eax; 1: vpaddd %ymm1, %ymm1, %ymm1; dec %eax; jnz 1b; " GATHER);
/* These overwrite their own address register. */
PIECE(index_worked_out,
      "mov $3, %ecx; lea 0(, %rcx, 8), %rax; neg %rax; add $800, %rdi; mov (%rdi, %rax), %rax");
PIECE(base_copied, "imul $1, %rdi; mov %rdi, %rdx; mov 24(%rdi), %rdi");
PIECE(base_spilled, "mov %rdi, -8(%rsp); mov -8(%rsp), %rax; mov 40(%rax), %rax");
PIECE(base_from_memory, "mov %rdi, word(%rip); jmp 1f; 1: mov word(%rip), %rax; mov 56(%rax), %rax");
PIECE(base_from_condition, "mov %rdi, word(%rip); jmp 1f; 1: mov $0x101, %eax; cmp $2, %eax; setb %al; "
                           "add word(%rip), %rax; mov (%rax), %rax");
PIECE(index_past_join, "mov $9, %ebx; mov $5, %eax; jmp 1f; 1: mov %ebx, %edx; sub %eax, %edx; test %ebx, "
                       "%ebx; jz 2f; 2: add $1, %eax; mov (%rdi, %rax, 4), %eax");
PIECE(lost_before_another,
      "jmp 1f; 1: bswap %rdi; bswap %rdi; " TRAP_FLAG "mov (%rdi), %rdi; mov global_page(%rip), %eax; ud2");
/* These end where paths join. */
PIECE(guard_passed, "test %rdi, %rdi; je 1f; lock addl $1, 8(%rdi); 1:");
PIECE(compare_taken, "cmpl $-1, 20(%rdi); jne 1f; ud2; ret; 1:");
PIECE(guard_failed, "xor %eax, %eax; " TRAP_FLAG "je 1f; addl $1, 8(%rdi); 1: ret");
PIECE(before_return, TRAP_FLAG "addl $1, 8(%rdi); 1: ret; jmp 1b");
/* Unoptimised code, sampled after the load: a[0] += 1, and b[0] = a[0]. */
#define SPILLED_LOAD                                                                                         \
    "mov %rsp, %rbp; sub $128, %rsp; mov %rdi, -8(%rbp); jmp 1f; 1: mov -8(%rbp), %rax; " TRAP_FLAG          \
    "mov (%rax), "                                                                                           \
    "%edx; "
PIECE(spilled_update, SPILLED_LOAD "mov -8(%rbp), %rax; inc %edx; mov %edx, (%rax)");
PIECE(spilled_copy, SPILLED_LOAD "mov -16(%rbp), %rax; mov %edx, (%rax)");
/* The word at the start of the page is 0, and the sample follows the first load. */
PIECE(chase, "mov $2, %ecx; mov $5, %edx; xor %eax, %eax; " TRAP_FLAG
             "1: mov (%rdi, %rax, 8), %rax; lea 3(%rax, %rdx), %rax; shl $2, %eax; dec %ecx; jnz 1b");
PIECE(jump_target, "mov $3, %eax; " TRAP_FLAG
                   "jmp 1f; mov 800(%rdi), %edx; 1: imul $24, %rax; add %rax, %rdi; mov 4(%rdi), %ecx");
PIECE(far_jump_target, TRAP_FLAG "jmp 1f; .fill 600, 1, 0x90; mov 800(%rdi), %edx; 1: mov 4(%rdi), %ecx");
PIECE(spilled_chase, "lea -64(%rsp), %rbp; mov %rdi, 8(%rbp); mov %rdi, %rax; sub $128, %rsp; " TRAP_FLAG
                     "1: mov (%rax), %rax; add 8(%rbp), %rax; add $40, %rax; jmp 1b");

static sigjmp_buf stopped;
static uint64_t registers[MW_REGISTERS], fault_address;
static struct mw_decoder decoder;
static struct mw_sample_record sample;
static char *page;

static void stop(int number, siginfo_t *info, void *context)
{
    if (number == SIGSEGV)
        fault_address = (uintptr_t)info->si_addr;
    mw_arch_registers_from_context(context, registers);
    if (number != SIGSEGV)
        mw_address_find(&decoder, registers, &sample); /* here, while the piece's stack is intact */
    siglongjmp(stopped, 1);
}

static void run(void (*piece)(char *, uintptr_t), int protection)
{
    static const int signals[] = { SIGSEGV, SIGILL, SIGTRAP };
    struct sigaction action = { .sa_sigaction = stop, .sa_flags = SA_SIGINFO | SA_ONSTACK },
                     before[MW_COUNT(signals)];
    for (size_t i = 0; i < MW_COUNT(signals); i++)
        sigaction(signals[i], &action, &before[i]);
    mprotect(page, 4096, protection);
    mprotect(global_page, 4096, protection);
    sample = (struct mw_sample_record){ .time_ns = 1 };
    if (!sigsetjmp(stopped, 1))
        piece(page, (uintptr_t)page - mw_arch_thread_pointer());
    for (size_t i = 0; i < MW_COUNT(signals); i++)
        sigaction(signals[i], &before[i], nullptr);
}

static void expect_true_address(void (*piece)(char *, uintptr_t), unsigned flags)
{
    fault_address = 0;
    run(piece, PROT_NONE);
    uint64_t faulting_ip = registers[MW_REG_IP];
    run(piece, PROT_READ | PROT_WRITE);
    assert_int_not_equal(fault_address, 0);
    assert_int_equal(sample.address, fault_address);
    assert_int_equal(sample.ip, faulting_ip);
    assert_int_equal(sample.flags & 0xff, flags);
}

static void finished_accesses_match_the_processor(void **)
{
    expect_true_address(base_only, MW_SAMPLE_LOAD);
    expect_true_address(base_index_scale, MW_SAMPLE_LOAD);
    expect_true_address(high_registers, MW_SAMPLE_STORE);
    expect_true_address(index_only, MW_SAMPLE_LOAD | MW_SAMPLE_STORE);
    expect_true_address(rip_relative, MW_SAMPLE_STORE);
    expect_true_address(in_tls, MW_SAMPLE_LOAD);
    expect_true_address(narrow_address, MW_SAMPLE_LOAD);
    expect_true_address(push, MW_SAMPLE_STORE);
    expect_true_address(pop, MW_SAMPLE_LOAD);
    expect_true_address(string_store, MW_SAMPLE_STORE);
    expect_true_address(string_backwards, MW_SAMPLE_LOAD);
    expect_true_address(vector_store, MW_SAMPLE_STORE);
    expect_true_address(locked, MW_SAMPLE_LOAD | MW_SAMPLE_STORE | MW_SAMPLE_ATOMIC);
    expect_true_address(load_then_arithmetic, MW_SAMPLE_LOAD);
    expect_true_address(fused_compare, MW_SAMPLE_LOAD);
}

static void an_overwritten_register_is_worked_out_again(void **)
{
    expect_true_address(index_worked_out, MW_SAMPLE_LOAD);
    expect_true_address(base_copied, MW_SAMPLE_LOAD);
    expect_true_address(base_spilled, MW_SAMPLE_LOAD);
    expect_true_address(base_from_memory, MW_SAMPLE_LOAD | MW_SAMPLE_REPLAYED);
    expect_true_address(base_from_condition, MW_SAMPLE_LOAD | MW_SAMPLE_REPLAYED);
    expect_true_address(index_past_join, MW_SAMPLE_LOAD | MW_SAMPLE_FORWARD);
}

static void the_way_to_a_join_is_told_from_the_registers(void **)
{
    expect_true_address(guard_passed, MW_SAMPLE_LOAD | MW_SAMPLE_STORE | MW_SAMPLE_ATOMIC);
    expect_true_address(compare_taken, MW_SAMPLE_LOAD);
    expect_true_address(before_return, MW_SAMPLE_LOAD | MW_SAMPLE_STORE | MW_SAMPLE_FORWARD);
    run(guard_failed, PROT_NONE);
    assert_not_in_range(sample.address, (uintptr_t)page, (uintptr_t)page + 4095);
}

static void a_prefetch_is_a_load(void **)
{
    run(prefetch, PROT_READ);
    assert_int_equal(sample.address, (uintptr_t)page + 8);
    assert_int_equal(sample.flags & 0xff, MW_SAMPLE_LOAD);
}

static void only_a_store_to_the_same_place_marks_a_load(void **)
{
    run(spilled_update, PROT_READ);
    assert_true(sample.address == (uintptr_t)page && (sample.flags & MW_SAMPLE_LINE_STORED));
    run(spilled_copy, PROT_READ);
    assert_true(sample.address == (uintptr_t)page && !(sample.flags & MW_SAMPLE_LINE_STORED));
}

static void an_interrupted_copy_gives_both_its_addresses(void **)
{
    unsigned loads = 0, stores = 0;
    for (int i = 0; i < 64; i++) {
        run(copy, PROT_READ | PROT_WRITE);
        if (!registers[MW_REG_CX]) /* some processors finish a short copy in one step */
            skip();
        bool stored = sample.flags & MW_SAMPLE_STORE;
        assert_int_equal(sample.address, registers[stored ? MW_REG_DI : MW_REG_SI]);
        stores += stored;
        loads += !stored;
    }
    assert_true(loads > 8 && stores > 8);
}

static void what_touches_nothing_known_gets_no_address(void **)
{
    void (*pieces[])(char *, uintptr_t) = { load_then_division, load_then_lost_base, load_address, wide_nop,
                                            lost_before_another };
    for (size_t i = 0; i < MW_COUNT(pieces); i++) {
        run(pieces[i], PROT_READ | PROT_WRITE);
        assert_int_equal(sample.address, 0);
    }
}

static void a_gathers_index_is_worked_out_again(void **)
{
    void (*pieces[])(char *, uintptr_t) = { gather_loaded, gather_negative, gather_worked_out,
                                            gather_of_pointers, gather_constant_far_above };
    if (!__builtin_cpu_supports("avx2"))
        skip();
    for (size_t i = 0; i < MW_COUNT(pieces); i++)
        expect_true_address(pieces[i], MW_SAMPLE_LOAD | MW_SAMPLE_REPLAYED);
}

static void an_access_without_an_address_is_marked(void **)
{
    void (*pieces[])(char *, uintptr_t) = { lost_before_another, gather_shuffled,
                                            gather_stepped_out_of_sight };
    for (size_t i = 0; i < (__builtin_cpu_supports("avx2") ? MW_COUNT(pieces) : 1); i++) {
        run(pieces[i], PROT_READ | PROT_WRITE);
        assert_int_equal(sample.address, 0);
        assert_int_equal(sample.flags, MW_SAMPLE_UNRESOLVED);
    }
    run(load_then_division, PROT_READ | PROT_WRITE);
    assert_int_equal(sample.flags, 0);
}

static void expect_next_access(void (*piece)(char *, uintptr_t), uintptr_t offset, unsigned how)
{
    memset(page, 0, 4096);
    run(piece, PROT_READ | PROT_WRITE);
    assert_int_equal(sample.address - (uintptr_t)page, offset);
    assert_int_equal(sample.flags & 0xff, MW_SAMPLE_LOAD | how);
}

static void a_stale_register_is_never_used(void **)
{
    expect_next_access(chase, (3 + 5) * 4 * 8, MW_SAMPLE_FORWARD);
    expect_next_access(jump_target, 3 * 24 + 4, MW_SAMPLE_FORWARD);
    expect_next_access(remainder_as_index, 7 * 8, MW_SAMPLE_FORWARD);
    expect_next_access(far_jump_target, 4, MW_SAMPLE_FORWARD);
    expect_next_access(spilled_chase, 40, MW_SAMPLE_REPLAYED);
}

int main(void)
{
    static char signal_stack[1 << 18];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finished_accesses_match_the_processor),
        cmocka_unit_test(an_overwritten_register_is_worked_out_again),
        cmocka_unit_test(the_way_to_a_join_is_told_from_the_registers),
        cmocka_unit_test(a_prefetch_is_a_load),
        cmocka_unit_test(only_a_store_to_the_same_place_marks_a_load),
        cmocka_unit_test(an_interrupted_copy_gives_both_its_addresses),
        cmocka_unit_test(what_touches_nothing_known_gets_no_address),
        cmocka_unit_test(a_gathers_index_is_worked_out_again),
        cmocka_unit_test(an_access_without_an_address_is_marked),
        cmocka_unit_test(a_stale_register_is_never_used),
    };
    page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    decoder.thread_pointer = mw_arch_thread_pointer();
    sigaltstack(&(stack_t){ signal_stack, 0, sizeof(signal_stack) }, nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
