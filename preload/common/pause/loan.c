#include "common/pause/loan.h"

#include "common/finish/finish.h"
#include "common/os/sys.h"
#include "common/pause/errand.h"
#include "common/pause/filters.h"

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
