#include "common/scan/allocator_use.h"

#include "pause_cpu.h"

#include <linux/futex.h>

enum { LOCK_IS_CONTENDED = 2 };

/* Those that malloc makes through a function with no frame. A thread that sleeps in any other for
 * good may have a dead return address on top of its stack. */
static bool may_be_for_malloc(const Call *call) {
  if (call->number == SYS_futex)
    return (int)call->argument[1] == FUTEX_WAIT_PRIVATE &&
           (int)call->argument[2] == LOCK_IS_CONTENDED;
  return call->number == SYS_mmap || call->number == SYS_munmap || call->number == SYS_madvise ||
         call->number == SYS_mprotect;
}

bool thread_is_in_malloc(const Scanner *scan, const Thread *thread) {
  const GlibcPlace *glibc = &scan->request->glibc;
  AddressRange code = {glibc->malloc_start, glibc->malloc_end};
  Stop stop;
  if (!glibc->end || thread->hold != HOLD_STOPPED || !cpu_read_stop(thread->tid, &stop) ||
      !address_in((AddressRange){glibc->start, glibc->end}, stop.instruction))
    return false;
  const Call *call = &stop.cut.call;
  if (call->number == SYS_brk || call->number == SYS_mremap) return true;
  if (call->number != NO_CALL && !may_be_for_malloc(call)) return false;
  return !code.end || address_in(code, stop.instruction) ||
         address_in(code, cpu_leaf_return(thread->tid, stop.stack_pointer));
}
