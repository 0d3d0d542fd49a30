#include "leaks/valgrind_rule.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Where valgrind has its own allocator. */
#define ALLOCATOR_OBJECT "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"
#define ALLOCATOR_SOURCE "vg_replace_malloc.c"

enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

static bool glob_matches(const char *glob, const char *subject) {
  return glob && subject && fnmatch(glob, subject, 0) == 0;
}

static bool function_matches(const RuleStep *step, const Spelling *call) {
  for (guint i = 0; i < call->valgrind_names->len; i++) {
    const char *name = call->valgrind_names->pdata[i];
    if (glob_matches(step->glob, name) ||
        (!call->has_symbol && glob_matches(step->untemplated, name)))
      return true;
  }
  return !call->has_symbol && step->demangled &&
         g_strcmp0(step->demangled, call->source.function) == 0;
}

static bool object_matches(const RuleStep *step, const Spelling *call) {
  if (call->is_allocator)
    return glob_matches(step->glob, ALLOCATOR_OBJECT) || strstr(step->glob, "vgpreload_memcheck");
  return glob_matches(step->glob, call->module ?: "???") ||
         glob_matches(step->glob, call->real_module);
}

static bool source_matches(const RuleStep *step, const Spelling *call) {
  if (call->is_allocator) return glob_matches(step->glob, ALLOCATOR_SOURCE);
  const char *file = call->source.file ?: "???";
  return (!step->line || step->line == call->source.line) &&
         (glob_matches(step->glob, text_base_name(file)) || glob_matches(step->glob, file));
}

static bool decide(const RuleStep *step, const Spelling *call) {
  if (call->is_gap) return false;
  if (step->kind == STEP_FUNCTION) return function_matches(step, call);
  return step->kind == STEP_OBJECT ? object_matches(step, call) : source_matches(step, call);
}

/* Thousands of stacks share their calls. */
static bool step_matches(const RuleStep *step, const Spelling *call) {
  GByteArray *answers = step->answers;
  guint known = answers->len;
  if (call->id >= known)
    memset(g_byte_array_set_size(answers, call->id + 1)->data + known, ANSWER_UNKNOWN,
           call->id + 1 - known);
  if (answers->data[call->id] == ANSWER_UNKNOWN)
    answers->data[call->id] = decide(step, call) ? ANSWER_YES : ANSWER_NO;
  return answers->data[call->id] == ANSWER_YES;
}

/* The calls, after the frames of the allocator. */
typedef struct {
  const Spelling *first[2];
  guint first_count;
  const GPtrArray *calls;
} Subject;

static const Spelling *call_at(const Subject *subject, guint index) {
  if (index < subject->first_count) return subject->first[index];
  index -= subject->first_count;
  return index < subject->calls->len ? subject->calls->pdata[index] : NULL;
}

/* The steps must match the innermost calls. After a miss only the latest "..." need take one more,
 * since it can make up for whatever an earlier one might. */
static bool matches(const ValgrindRule *rule, Subject subject) {
  guint next_step = 0, next_call = 0, retry_step = 0, retry_call = 0;
  while (next_step < rule->steps->len) {
    const RuleStep *step = &g_array_index(rule->steps, RuleStep, next_step++);
    const Spelling *call = call_at(&subject, next_call);
    if (step->kind == STEP_ANY_FRAMES) {
      retry_step = next_step;
      retry_call = next_call;
    } else if (call && step_matches(step, call)) {
      next_call++;
    } else if (call && retry_step) {
      next_step = retry_step;
      next_call = ++retry_call;
    } else {
      return false;
    }
  }
  return true;
}

/* valgrind replaces an operator new that is linked into the program, so its stack starts there. */
static bool starts_in_operator_new(const GPtrArray *calls) {
  const Spelling *first = calls->len ? calls->pdata[0] : NULL;
  return first && g_str_has_prefix(first->source.function ?: "", "operator new");
}

/* If the allocator is not known, the rule's other frames decide. */
bool valgrind_rule_matches(const ValgrindRule *rule, AllocatorSpelling allocator,
                           const GPtrArray *calls) {
  const Spelling *called = allocator.any && rule->frames > 1 ? allocator.any : allocator.called;
  if (matches(rule, (Subject){{called}, 1, calls})) return true;
  if (starts_in_operator_new(calls)) return matches(rule, (Subject){.calls = calls});
  return allocator.inner && (matches(rule, (Subject){{allocator.inner, called}, 2, calls}) ||
                             matches(rule, (Subject){{allocator.inner}, 1, calls}));
}
