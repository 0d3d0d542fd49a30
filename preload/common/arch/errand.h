/* What sending a stopped thread on an errand needs of a CPU: see pause/errand.h. Include
 * errand_cpu.h. */
#ifndef HEAPLEDGER_ARCH_ERRAND_H
#define HEAPLEDGER_ARCH_ERRAND_H

#include "common/arch/pause.h"

enum { VECTOR_STATE_BYTES = 16 * 1024 };

/* A thread as it was found. */
typedef struct {
  int tid;
  uint64_t system_call, sigreturn; /* Where the process has that code. */
  uint64_t blocked_signals;
  uint64_t loan_bytes; /* What a loan unmaps as it returns. */
  /* The rest is filled in by cpu_save(). */
  uint64_t way_back; /* On its stack. A `ret` from there restores the thread, with no tracer. */
  CpuRegisters registers;
  size_t vector_bytes;
  _Alignas(uint64_t) unsigned char vectors[VECTOR_STATE_BYTES];
} SavedThread;

/* Reads the registers, and writes the way back. Returns 0, or a negative errno: ENOSPC if the stack
 * has no room, and ENOTSUP for a 32-bit thread, one with a shadow stack, or one in aarch64's
 * streaming mode. */
long cpu_save(SavedThread *saved);
/* The thread must be at a PTRACE_EVENT_STOP, after which the kernel restarts its system call. */
bool cpu_restore(const SavedThread *saved);

/* Each of these takes effect in one step. */

bool cpu_start_system_call(const SavedThread *saved, const Call *call);
/* Calls the loan's visit_run(), on the stack that lies below `visit`. */
bool cpu_start_visit(const SavedThread *saved, uint64_t loan, uint64_t visit);
/* As cpu_enter_finisher(), with the finisher of a loan that the thread then unmaps. */
uint64_t cpu_enter_lent_finisher(const SavedThread *saved, uint64_t loan, const Stop *stop);

/* A clone whose child exits at once if it is ever let run. Returns false if the stack has no room.
 */
bool cpu_prepare_clone(const SavedThread *saved, uint64_t flags, Call *call);

/* Reads a stopped thread's registers for an unwinder. */
bool cpu_read_registers(int tid, Registers *registers);
/* False for a thread that the C library did not start, or that has state which a call may lose. */
bool cpu_may_call_libc(int tid);

#endif
