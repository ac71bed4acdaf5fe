/* The pieces that C cannot express; arch.h and hooks/syscall.c give their contracts. */
#include <sys/syscall.h>

#define FUNCTION(name) .globl name; .type name, @function; .p2align 4; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

    .text
    .hidden mw_arch_call_on_stack, mw_arch_clone, mw_arch_return_from_signal

FUNCTION(mw_arch_call_on_stack)
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
END(mw_arch_call_on_stack)

FUNCTION(mw_arch_clone)
    mov %r8, %r9
    mov %rcx, %r8
    mov %rdx, %r10
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined %rip
    xor %ebp, %ebp
    call *%r9
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
END(mw_arch_clone)

/* No unwind entry covers this or the byte before it: unwinders then know a signal frame by these bytes. */
    nop
    .globl mw_arch_return_from_signal
mw_arch_return_from_signal:
    movq $SYS_rt_sigreturn, %rax
    syscall

/* Calls that we do not watch must not gain a stack frame: clone and vfork return on another stack. */
FUNCTION(syscall)
    endbr64
    mov %edi, %eax
    cmp $512, %eax
    jae 1f
    lea mw_watched_syscalls(%rip), %r11
    cmpb $0, (%r11, %rax)
    jne mw_watch_syscall
1:  jmp *mw_next_syscall(%rip)
END(syscall)

/* libc's syscall, for use until the next definition is known. */
    .hidden mw_arch_early_syscall
FUNCTION(mw_arch_early_syscall)
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    mov %rax, %rdi
    jmp mw_sys_as_libc
END(mw_arch_early_syscall)

    .section .note.GNU-stack, "", @progbits
