#include "common/os/filter.h"

#include "common/os/proc.h"

#include "arch.h"

#include <linux/seccomp.h>
#include <string.h>

/* What the filter's accumulator may hold, as a set. A call's arguments are not known. */
enum { HOLDS_NUMBER = 1, HOLDS_ARCH = 2, HOLDS_UNKNOWN = 4 };

static bool punishes(struct sock_filter step) {
  uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;
  return BPF_RVAL(step.code) != BPF_K || action == SECCOMP_RET_KILL_PROCESS ||
         action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP;
}

static bool holds_true(struct sock_filter jump, uint32_t value) {
  switch (BPF_OP(jump.code)) {
  case BPF_JEQ: return value == jump.k;
  case BPF_JGT: return value > jump.k;
  case BPF_JGE: return value >= jump.k;
  default: return value & jump.k;
  }
}

static uint8_t after_step(struct sock_filter step, uint8_t held) {
  bool changes = BPF_CLASS(step.code) == BPF_LD || BPF_CLASS(step.code) == BPF_ALU ||
                 step.code == (BPF_MISC | BPF_TXA);
  if (step.code != (BPF_LD | BPF_W | BPF_ABS)) return changes ? HOLDS_UNKNOWN : held;
  if (step.k == offsetof(struct seccomp_data, nr)) return HOLDS_NUMBER;
  return step.k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCH : HOLDS_UNKNOWN;
}

/* `next` is what is known at the step after `jump`, and at those further on. */
static void follow_jump(struct sock_filter jump, uint8_t held, int number, uint8_t *next) {
  if (BPF_SRC(jump.code) != BPF_K || held & HOLDS_UNKNOWN) {
    next[jump.jt] |= held;
    next[jump.jf] |= held;
    return;
  }
  next[holds_true(jump, (uint32_t)number) ? jump.jt : jump.jf] |= held & HOLDS_NUMBER;
  next[holds_true(jump, ARCH_AUDIT_NUMBER) ? jump.jt : jump.jf] |= held & HOLDS_ARCH;
}

/* Follows every path that the call could take. Jumps only go forwards, so one pass does it. */
static bool may_punish(const struct sock_fprog *filter, int number) {
  static uint8_t known[BPF_MAXINSNS + UINT8_MAX + 1]; /* 0 for a step that is not reached. */
  memset(known, 0, sizeof known);
  known[0] = HOLDS_UNKNOWN;
  for (size_t i = 0; i < filter->len; i++) {
    struct sock_filter step = filter->filter[i];
    if (!known[i]) continue;
    if (BPF_CLASS(step.code) == BPF_RET && punishes(step)) return true;
    if (step.code == (BPF_JMP | BPF_JA))
      known[step.k < filter->len - i ? i + 1 + step.k : i] |= known[i];
    else if (BPF_CLASS(step.code) == BPF_JMP)
      follow_jump(step, known[i], number, &known[i + 1]);
    else if (BPF_CLASS(step.code) != BPF_RET)
      known[i + 1] |= after_step(step, known[i]);
  }
  return false;
}

bool filter_may_punish(const struct sock_fprog *filter, const int *numbers, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (may_punish(filter, numbers[i])) return true;
  return false;
}

unsigned filter_count(void) {
  static char buffer[PROC_BUFFER_BYTES];
  Lines lines;
  if (lines_open(&lines, buffer, "/proc/thread-self/", "status")) return 0;
  const char *value = NULL;
  for (const char *line; !value && (line = lines_next(&lines));)
    value = after_prefix(line, "Seccomp_filters:");
  lines_close(&lines);
  return value ? (unsigned)parse_number(&value, 10) : 0;
}
