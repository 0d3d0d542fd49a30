/* Category scopes and labels. A scope only changes this_thread.category: the next allocation, if
 * there is one, records it. */
#include "api/call.h"
#include "api/calls.h"
#include "events/declarations.h"

#define HEAPLEDGER_DISABLE
#include "heapledger.h"

void api_category_declare(unsigned code, unsigned parent, const char *name) {
  image_ensure_started();
  bool valid = code && code <= HEAPLEDGER_LAST_CATEGORY && code != parent && name && *name;
  if (!valid || !declare_category(code, parent, name)) call_misused(MISUSE_BAD_ARGUMENT);
}

void api_category_push(unsigned code) {
  uint32_t depth = this_thread.nesting.depth;
  bool same = depth && code == this_thread.category;
  if (unlikely(same || depth == MAX_NESTED_CATEGORIES)) {
    this_thread.nesting.open[depth - 1].repeats++;
    if (!same) call_misused(MISUSE_TOO_DEEP);
    return;
  }
  this_thread.nesting.depth = depth + 1;
  this_thread.nesting.open[depth].outer = this_thread.category;
  this_thread.nesting.open[depth].repeats = 0;
  this_thread.category = code;
}

void api_category_pop(void) {
  uint32_t depth = this_thread.nesting.depth;
  if (unlikely(!depth)) {
    call_misused(MISUSE_UNBALANCED_POP);
  } else if (unlikely(this_thread.nesting.open[depth - 1].repeats)) {
    this_thread.nesting.open[depth - 1].repeats--;
  } else {
    this_thread.category = this_thread.nesting.open[depth - 1].outer;
    this_thread.nesting.depth = depth - 1;
  }
}

void api_label_push(const char *label) { call_record(RECORD_LABEL_PUSH, FIELDS(call_name(label))); }

void api_label_pop(void) { call_record(RECORD_LABEL_POP, NULL, 0); }
