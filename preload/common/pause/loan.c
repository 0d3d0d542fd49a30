#include "common/pause/loan.h"

#include "common/arch/pages.h"
#include "common/finish/finish.h"
#include "common/os/sys.h"
#include "common/pause/filters.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

__asm__(".pushsection .rodata\n .hidden loan_image, loan_image_end\n"
        "loan_image: .incbin \"" LOAN_IMAGE "\"\n loan_image_end:\n .popsection");
extern HIDDEN const char loan_image[], loan_image_end[];

static size_t image_bytes(void) { return (size_t)(loan_image_end - loan_image); }

static void unmap(Pause *pause, Thread *thread, uint64_t loan, uint64_t bytes) {
  errand_system_call(pause, thread, &(Call){SYS_munmap, {loan, bytes}});
}

/* Returns its address, or a negative errno. It is never writable and executable, and never becomes
 * executable, both of which systemd's MemoryDenyWriteExecute forbids. */
static long map_image(Pause *pause, Thread *thread, uint64_t bytes) {
  Call map = {SYS_mmap, {0, bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX}};
  long loan = errand_system_call(pause, thread, &map);
  if (loan < 0 || cpu_poke(thread->tid, (uint64_t)loan, loan_image, image_bytes())) return loan;
  unmap(pause, thread, (uint64_t)loan, bytes);
  return -EACCES;
}

uint64_t loan_finisher(Pause *pause, Thread *thread, const Stop *stop) {
  static const int needed[] = {FINISHING_CALLS, SYS_munmap};
  if (filters_judge(thread, needed, COUNT_OF(needed)) != FILTERS_ALLOW) return 0;
  long loan = map_image(pause, thread, image_bytes());
  if (loan < 0) return 0;
  long error;
  const SavedThread *saved = errand_prepare(pause, thread, image_bytes(), &error);
  uint64_t waited_address = saved ? cpu_enter_lent_finisher(saved, (uint64_t)loan, stop) : 0;
  if (!waited_address) unmap(pause, thread, (uint64_t)loan, image_bytes());
  return waited_address;
}

static bool copy(long direction, const Thread *thread, const void *ours, uint64_t its,
                 size_t bytes) {
  struct iovec here = {(void *)ours, bytes};
  struct iovec there = {(void *)its, bytes};
  return arch_syscall(direction, thread->tid, (long)&here, 1, (long)&there, 1, 0) == (long)bytes;
}

/* A thread that changes the process's user waits, with a lock that the loader needs, until every
 * other has taken glibc's signal for that. */
static long depart(Pause *pause, Thread *thread, uint64_t bytes, Loan *loan) {
  enum { SIGNAL_OF_SETUID = 33 };
  long error;
  const SavedThread *saved = errand_prepare(pause, thread, bytes, &error);
  if (!saved) return error;
  loan->saved = *saved;
  if (!cpu_start_visit(saved, loan->start, loan->visit)) return -ESRCH;
  errand_block_signals(thread, ~(UINT64_C(1) << (SIGNAL_OF_SETUID - 1)));
  thread->hold = HOLD_VISITING;
  return sys(ptrace, PTRACE_CONT, thread->tid, 0, 0);
}

long loan_start_visit(Pause *pause, Thread *thread, const Visit *visit, Loan *loan) {
  enum { STACK_BYTES = 256 << 10 };
  uint64_t code_bytes = page_up(image_bytes());
  uint64_t data_bytes = STACK_BYTES + page_up(sizeof *visit);
  long start = map_image(pause, thread, code_bytes + data_bytes);
  if (start < 0) return start;
  loan->start = (uint64_t)start;
  loan->visit = loan->start + code_bytes + STACK_BYTES;
  Call open_data = {SYS_mprotect, {loan->start + code_bytes, data_bytes, PROT_READ | PROT_WRITE}};
  long error = errand_system_call(pause, thread, &open_data);
  if (!error && !copy(SYS_process_vm_writev, thread, visit, loan->visit, sizeof *visit))
    error = -EFAULT;
  if (!error) error = depart(pause, thread, code_bytes + data_bytes, loan);
  if (error) unmap(pause, thread, loan->start, code_bytes + data_bytes);
  return error;
}

bool loan_read_progress(const Thread *thread, const Loan *loan, VisitProgress *progress) {
  return copy(SYS_process_vm_readv, thread, progress, loan->visit, sizeof *progress);
}

bool loan_end_visit(Pause *pause, Thread *thread, const Loan *loan, Visit *visit) {
  Stop stop;
  if (!errand_halt(pause, thread) || !cpu_read_stop(thread->tid, &stop)) return false;
  thread->hold = HOLD_STOPPED;
  if (stop.stack_pointer < loan->start || stop.stack_pointer > loan->visit) {
    thread->time_left.address = thread->waited_address = 0;
    thread->shortens_timeout = false;
    return false;
  }
  bool copied = copy(SYS_process_vm_readv, thread, visit, loan->visit, sizeof *visit);
  if (errand_restore(thread, &loan->saved))
    unmap(pause, thread, loan->start, loan->saved.loan_bytes);
  return copied;
}
