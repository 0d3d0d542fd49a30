/* Linked into a test build of the recorder: compares every stack with libgcc's unwinder, which
 * shares no code with ours, and aborts on the first difference. */
#include "common/os/sys.h"
#include "common/os/text.h"
#include "host/loader.h"
#include "stack/walk.h"
#include "state/lock.h"

#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

typedef struct {
  const Walker *walker;
  const KeptWord *word; /* The next of ours to compare. */
  uintptr_t caller_sp;
  bool reached_caller, differs;
} Comparison;

enum { MODULE_CHECK_PERIOD = 64 }; /* Each check makes system calls. */

static _Atomic uint64_t verified;

static void print(const char *label, uint64_t number, unsigned base) {
  char line[80];
  Text text = TEXT_IN(line);
  text_add(&text, label);
  text_add_number(&text, number, base);
  text_add(&text, "\n");
  sys_write_all(STDERR_FILENO, line, text.length);
}

static const KeptWord *next_frame(Comparison *comparison) {
  const KeptWord *outermost = walker_outermost(comparison->walker);
  while (comparison->word >= outermost && comparison->word->frame == NOT_A_FRAME)
    comparison->word--;
  return comparison->word >= outermost ? comparison->word : NULL;
}

/* So the search that only an old glibc needs is checked on a new one too. */
static void compare_modules(uintptr_t address) {
  LoadedModule usual = loader_module_at(address);
  LoadedModule listed = loader_search_list(address);
  if (usual.handle == listed.handle && usual.unwind_index == listed.unwind_index) return;
  print("modules differ at 0x", address, 16);
  abort();
}

static _Unwind_Reason_Code compare(struct _Unwind_Context *context, void *argument) {
  Comparison *comparison = argument;
  comparison->reached_caller |= _Unwind_GetCFA(context) == comparison->caller_sp;
  if (!comparison->reached_caller) return _URC_NO_REASON;
  int interrupted = 0;
  uintptr_t ip = _Unwind_GetIPInfo(context, &interrupted);
  if (!ip) return _URC_END_OF_STACK;

  if (verified % MODULE_CHECK_PERIOD == 0) compare_modules(ip + interrupted - 1);
  const KeptWord *ours = next_frame(comparison);
  /* A frame's number stands for its address, so this checks what the trace will say. */
  comparison->differs = !ours || ours->frame != rules_get(ip + interrupted).frame;
  if (ours && ours->frame == FRAME_CUT)
    comparison->differs = comparison->walker->innermost->depth <= MAX_STACK_FRAMES;
  if (comparison->differs) print("stacks differ at 0x", ip, 16);
  comparison->word--;
  /* libgcc follows no frame pointers and knows no stubs, so the rest is beyond it. */
  if (rules_get(ip + interrupted).kind & RULE_HAS_NO_TABLE || (interrupted && arch_is_in_stub(ip)))
    comparison->word = walker_outermost(comparison->walker) - 1;
  return comparison->differs || ours->frame < FRAME_FIRST_DEFINED ? _URC_END_OF_STACK
                                                                  : _URC_NO_REASON;
}

void walker_verify(const Walker *walker, Caller caller) {
  Comparison comparison = {
      .walker = walker, .word = walker->innermost, .caller_sp = (uintptr_t)caller_sp(caller)};
  /* Before glibc 2.35 it takes the loader's lock, on which a handler that allocates would hang. */
  shield_begin();
  _Unwind_Backtrace(compare, &comparison);
  shield_end();
  const KeptWord *extra = next_frame(&comparison);
  if (!comparison.differs && extra) print("our stack goes on, at 0x", extra->value, 16);
  if (comparison.differs || extra) abort();
  verified++;
}

__attribute__((destructor)) static void report(void) { print("verified stacks: ", verified, 10); }
