#include "python/guard.h"

#include "common/os/sys.h"
#include "host/host.h"
#include "python/cpython.h"
#include "python/extent.h"

_Atomic uintptr_t *guard_pages;

ChainKind guard_judge(const Walker *walker) {
  ChainKind at_loop = CHAIN_SOUND;
  for (const KeptWord *word = walker->innermost; word >= walker_outermost(walker); word--) {
    if (word->frame == NOT_A_FRAME) continue;
    if (word->frame < FRAME_FIRST_DEFINED) break;
    uintptr_t address = arch_unsigned(word->value);
    if (span_has(python.loop, address)) return at_loop;
    if (!extent_holds(address) && !span_has(host.recorder, address)) at_loop = CHAIN_LENT;
    StepRule rule = rules_known(address);
    if (rule.kind == RULE_PROGRAM && rules_program(rule)->interrupted) return CHAIN_UNREAD;
    if (rule.kind == RULE_UNKNOWN || rule.kind == RULE_ALL_REGISTERS) break;
  }
  return CHAIN_DOUBTED;
}

/* It is not of the recorder's own regions, since those are lost in a forked child. */
bool guard_start(void) {
  if (guard_pages)
    guard_forget((Span){0, (uintptr_t)GUARD_PAGES * SMALLEST_PAGE_BYTES});
  else
    guard_pages = sys_map_anonymous(GUARD_PAGES * sizeof *guard_pages);
  return guard_pages != NULL;
}

bool guard_ask_kernel(uintptr_t address) {
  uintptr_t page = address / SMALLEST_PAGE_BYTES;
  uintptr_t *fresh = this_thread.fresh_pages ? &this_thread.fresh_pages[page % FRESH_PAGES] : NULL;
  if (fresh && *fresh == ~page) return true;
  if (!page || !sys_is_readable(address)) return false;
  if (fresh) *fresh = ~page;
  atomic_store_explicit(&guard_pages[page % GUARD_PAGES], ~page, memory_order_relaxed);
  return true;
}

bool guard_allows_all(Span span) {
  uintptr_t end = span.start + span.bytes;
  for (uintptr_t page = span.start & -(uintptr_t)SMALLEST_PAGE_BYTES; page < end;
       page += SMALLEST_PAGE_BYTES)
    if (!guard_allows(page)) return false;
  return end >= span.start;
}

void guard_forget(Span span) {
  for (uintptr_t offset = 0; offset < span.bytes; offset += SMALLEST_PAGE_BYTES)
    atomic_store_explicit(&guard_pages[((span.start + offset) / SMALLEST_PAGE_BYTES) % GUARD_PAGES],
                          0, memory_order_relaxed);
}
