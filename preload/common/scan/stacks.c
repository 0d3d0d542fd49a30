#include "common/scan/stacks.h"

#include "common/scan/memory.h"
#include "common/scan/output.h"
#include "common/scan/peek.h"
#include "scan_cpu.h"

#include <string.h>

enum { PERMISSIONS = MAPPING_READABLE | MAPPING_WRITABLE | MAPPING_EXECUTABLE };
enum { PAGE_WORDS = SCAN_PAGE_BYTES / sizeof(uint64_t), JOINED_TID = -1 };
enum { USUAL_STACK_BYTES = 8 << 20, UNLIMITED_STACK_BYTES = 2 << 20 }; /* By `ulimit -s`. */

static bool is_guarded(const Mapping *below, const Mapping *mapping) {
  return below->end == mapping->start && !(below->flags & (PERMISSIONS | MAPPING_FILE)) &&
         (mapping->flags & MAPPING_WRITABLE) && (mapping->flags & MAPPING_TARGET);
}

/* A descriptor holds its stack's start and, in the next word, its size. */
static bool owns_stack(const uint64_t *words, size_t count, const Mapping *guard, uint64_t end) {
  for (size_t i = 0; i + 1 < count; i++)
    if (range_holds((Range){guard->start, guard->end}, words[i]) && words[i] + words[i + 1] == end)
      return true;
  return false;
}

/* glibc marks a stack that it has taken back, as it does when a detached thread ends. */
static bool is_given_back(const uint64_t *descriptor) {
  return descriptor[DESCRIPTOR_STATE_OFFSET / sizeof *descriptor] & DESCRIPTOR_TERMINATED;
}

static void emit_stack(Scanner *scan, Range stack, uint64_t address, const uint64_t *descriptor) {
  int32_t tid;
  memcpy(&tid, (const char *)descriptor + DESCRIPTOR_TID_OFFSET, sizeof tid);
  StackUse use = STACK_IN_USE;
  if (tid == 0) use = is_given_back(descriptor) ? STACK_JOINED : STACK_IDLE;
  if (tid == JOINED_TID) use = STACK_JOINED;
  scan_emit(scan, SCAN_RECORD_STACK,
            FIELDS(NUMBER(stack.start), NUMBER(stack.end), NUMBER(address), NUMBER(use),
                   NUMBER(tid > 0 ? tid : 0)));
}

/* The descriptor is in the stack's top page, and begins with its own address. */
static bool try_stack_end(Scanner *scan, const Mapping *guard, const Mapping *mapping,
                          uint64_t end) {
  uint64_t page = end - SCAN_PAGE_BYTES;
  const uint64_t *words = end <= mapping->end ? memory_read_page(scan, mapping, page) : NULL;
  for (size_t i = 0; words && i < PAGE_WORDS - DESCRIPTOR_STATE_OFFSET / sizeof *words; i++) {
    uint64_t address = page + i * sizeof *words;
    if (words[i] != address || words[i + DESCRIPTOR_SELF_WORD] != address) continue;
    if (!owns_stack(words + i, PAGE_WORDS - i, guard, end)) continue;
    emit_stack(scan, (Range){mapping->start, end}, address, words + i);
    return true;
  }
  return false;
}

/* Before Linux 6.7 a stack merges with the mapping above it, so the usual sizes are tried too. */
static void look_for_stack(Scanner *scan, const Mapping *guard, const Mapping *mapping) {
  const uint64_t sizes[] = {mapping->end - mapping->start, USUAL_STACK_BYTES,
                            UNLIMITED_STACK_BYTES};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    if (try_stack_end(scan, guard, mapping, mapping->start + sizes[i])) return;
}

void stacks_emit(Scanner *scan) {
  for (uint32_t i = 1; i < scan->mapping_count; i++)
    if (is_guarded(&scan->mappings[i - 1], &scan->mappings[i]))
      look_for_stack(scan, &scan->mappings[i - 1], &scan->mappings[i]);
}

uint64_t stack_start_of(Scanner *scan, uint64_t descriptor, uint64_t stack_pointer) {
  Peek memory = {.scan = scan};
  if (peek(&memory, descriptor) != descriptor) return 0;
  for (uint64_t at = descriptor; at < descriptor + SCAN_PAGE_BYTES; at += sizeof at) {
    Range stack = {.start = peek(&memory, at)};
    stack.end = stack.start + peek(&memory, at + sizeof at);
    bool ends_with_descriptor = at < stack.end && stack.end <= descriptor + SCAN_PAGE_BYTES;
    if (ends_with_descriptor && range_holds(stack, stack_pointer) && mapping_at(scan, stack.start))
      return stack.start;
  }
  return 0;
}
