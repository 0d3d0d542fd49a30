/* Finds the stacks that glibc made for threads, including those that it keeps for reuse.
 *
 * Mappings do not show them: a guard may be missing, or inside the stack's mapping as from glibc
 * 2.42, and then neighbouring stacks are one mapping. So glibc's own lists are followed. */
#ifndef HEAPLEDGER_SCAN_STACKS_H
#define HEAPLEDGER_SCAN_STACKS_H

#include "common/scan/peek.h"

/* A program's thread-local variables must fit in a thread's usual stack. */
enum { MOST_TLS_BYTES = 8 << 20 };
/* At DESCRIPTOR_FUTEX_OFFSET: the kernel's way from a mutex's link to its lock word. */
enum { ROBUST_FUTEX_OFFSET = -32 };

typedef struct {
  uint64_t descriptor, thread_pointer;
  int tid;
} ListedThread;

typedef void DescriptorVisitor(void *context, ListedThread thread);

/* Goes through glibc's lists of threads, those that have ended too. False if it finds no list. */
bool descriptors_visit(Peek *memory, DescriptorVisitor *visit, void *context);

/* Emits them, or else that this glibc's threads are not understood. Call it after threads_emit(),
 * which learns the thread pointers. */
void stacks_emit(Scanner *scan);

/* Where the stack begins that the thread with this pointer was given, whoever made it. 0 for the
 * main thread, and if `stack_pointer` is on another. */
uint64_t stack_start_of(Scanner *scan, uint64_t thread_pointer, uint64_t stack_pointer);

#endif
