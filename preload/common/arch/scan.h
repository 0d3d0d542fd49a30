/* What the scanner needs of a CPU. Include scan_cpu.h, which adds the CPU's figures. */
#ifndef HEAPLEDGER_ARCH_SCAN_H
#define HEAPLEDGER_ARCH_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

typedef struct {
  uint64_t lowest_live; /* On its stack. */
  uint64_t thread_pointer;
  uint64_t *words; /* The caller supplies REGISTER_FILE_BYTES. */
  size_t count;
} ThreadRoots;

/* Reads all but `lowest_live` from a thread that ptrace has stopped. False if it has been killed.
 */
bool cpu_read_roots(int tid, ThreadRoots *roots);

/* Where a thread that ptrace has stopped would return to, if it is in a function with no frame. */
uint64_t cpu_leaf_return(int tid, uint64_t stack_pointer);

/* Where the function that a context is about to enter would return to. */
uintptr_t cpu_context_return(const ucontext_t *context);

/* Calls `body` on another stack, whose top is aligned to 16 bytes. */
void cpu_call_on_stack(void *argument, void (*body)(void *), void *stack_top);

/* Starts a task with clone's `flags` that runs `body` on `stack_top`, or on a copy of this stack if
 * that is NULL, and then exits with 0. Returns its id, or a negative errno. */
long cpu_clone(unsigned long flags, void *stack_top, void (*body)(void *), void *argument);

#endif
