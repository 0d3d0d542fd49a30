/* Category scopes and labels. A scope only changes this_thread.category: the next allocation, if
 * there is one, records it. */
#include "api/call.h"
#include "api/calls.h"
#include "events/declarations.h"

#define HEAPLEDGER_DISABLE
#include "heapledger.h"

enum { MAX_NESTED_CATEGORIES = 64 };

typedef struct {
  uint32_t outer;   /* The category to go back to. */
  uint32_t repeats; /* Further pushes that changed nothing, as by a recursive function. */
} OpenCategory;

/* A signal handler may push and pop at any point: an entry is claimed before it is written, and is
 * read before it is given up. */
static THREAD_LOCAL struct {
  volatile uint32_t depth;
  volatile OpenCategory open[MAX_NESTED_CATEGORIES];
} nesting;

void api_category_declare(unsigned code, unsigned parent, const char *name) {
  image_ensure_started();
  bool valid = code && code <= HEAPLEDGER_LAST_CATEGORY && code != parent && name && *name;
  if (!valid || !declare_category(code, parent, name)) call_misused(MISUSE_BAD_ARGUMENT);
}

void api_category_push(unsigned code) {
  uint32_t depth = nesting.depth;
  bool same = depth && code == this_thread.category;
  if (unlikely(same || depth == MAX_NESTED_CATEGORIES)) {
    nesting.open[depth - 1].repeats++;
    if (!same) call_misused(MISUSE_TOO_DEEP);
    return;
  }
  nesting.depth = depth + 1;
  nesting.open[depth].outer = this_thread.category;
  nesting.open[depth].repeats = 0;
  this_thread.category = code;
}

void api_category_pop(void) {
  uint32_t depth = nesting.depth;
  if (unlikely(!depth)) {
    call_misused(MISUSE_UNBALANCED_POP);
  } else if (unlikely(nesting.open[depth - 1].repeats)) {
    nesting.open[depth - 1].repeats--;
  } else {
    this_thread.category = nesting.open[depth - 1].outer;
    nesting.depth = depth - 1;
  }
}

void api_label_push(const char *label) { call_record(RECORD_LABEL_PUSH, FIELDS(call_name(label))); }

void api_label_pop(void) { call_record(RECORD_LABEL_POP, NULL, 0); }
