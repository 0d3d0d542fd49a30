#include "common/scan/stacks.h"

#include "common/scan/output.h"
#include "scan_cpu.h"

enum {
  JOINED_TID = -1,
  MOST_STACKS = 1 << 20,        /* Ends the walk of a list that is corrupt. */
  MOST_TLS_ALIGNMENT = 1 << 20, /* It can leave this much of a stack above the descriptor. */
  MOST_TLS_ABOVE = TLS_DIRECTION > 0 ? MOST_TLS_BYTES : 0,
  STATE_EXITING = 0x10,
  STATE_TERMINATED = 0x20, /* glibc has taken the stack back. */
};

static bool points_at_itself(Peek *memory, uint64_t descriptor) {
  return descriptor &&
         peek(memory, descriptor + DESCRIPTOR_SELF_OFFSET) == descriptor + DESCRIPTOR_SELF_TARGET;
}

/* The constant lies between the fields that are read, so it shows that none of them has moved. */
static bool is_descriptor(Peek *memory, uint64_t address) {
  return points_at_itself(memory, address) &&
         peek(memory, address + DESCRIPTOR_FUTEX_OFFSET) == (uint64_t)ROBUST_FUTEX_OFFSET;
}

/* 0 if there is none. */
static uint64_t descriptor_of(Peek *memory, uint64_t thread_pointer) {
  for (uint64_t depth = DESCRIPTOR_LEAST_DEPTH;
       depth <= DESCRIPTOR_MOST_DEPTH && depth < thread_pointer; depth += DESCRIPTOR_ALIGNMENT)
    if (points_at_itself(memory, thread_pointer - depth)) return thread_pointer - depth;
  return 0;
}

static bool is_node(Peek *memory, uint64_t link) {
  return is_descriptor(memory, link - DESCRIPTOR_LIST_OFFSET);
}

/* A descriptor holds its stack's start and, in the next word, its size. */
static AddressRange stack_of(Peek *memory, uint64_t descriptor) {
  for (uint64_t at = descriptor; at < descriptor + SCAN_PAGE_BYTES; at += WORD_BYTES) {
    AddressRange stack = {.start = peek(memory, at)};
    stack.end = stack.start + peek(memory, at + WORD_BYTES);
    bool whole_pages = (stack.start | stack.end) % SCAN_PAGE_BYTES == 0;
    uint64_t slack = (whole_pages ? MOST_TLS_ALIGNMENT : SCAN_PAGE_BYTES) + MOST_TLS_ABOVE;
    if (stack.start < descriptor && at < stack.end && stack.end <= descriptor + slack &&
        mapping_at(memory->scan, stack.start))
      return stack;
  }
  return (AddressRange){0};
}

static StackUse use_of(int32_t tid, uint64_t state) {
  if (tid > 0) return STACK_IN_USE;
  return tid == JOINED_TID || state & STATE_TERMINATED ? STACK_JOINED : STACK_IDLE;
}

/* The lists also have the main thread, and stacks that the program cut from other memory. */
static void emit_stack(void *context, ListedThread thread) {
  Peek *memory = context;
  uint64_t descriptor = thread.descriptor;
  int tid = thread.tid;
  if (scan_lists_chunks(memory->scan))
    scan_emit(memory->scan, SCAN_RECORD_THREAD_VECTOR,
              FIELDS(NUMBER(peek(memory, thread.thread_pointer + THREAD_VECTOR_OFFSET))));
  AddressRange stack = stack_of(memory, descriptor);
  if (!stack.start || (stack.start | stack.end) % SCAN_PAGE_BYTES) return;
  if (!(mapping_at(memory->scan, descriptor)->flags & MAPPING_TARGET)) return;
  uint64_t state = peek(memory, descriptor + DESCRIPTOR_STATE_OFFSET);
  StackUse use = use_of(tid, state);
  scan_emit(memory->scan, SCAN_RECORD_STACK,
            FIELDS(NUMBER(stack.start), NUMBER(stack.end), NUMBER(descriptor), NUMBER(use),
                   NUMBER(tid > 0 ? tid : 0), NUMBER((state & STATE_EXITING) != 0)));
}

/* Follows descriptors until a link leads to something else: in a sound list, to its head. glibc
 * keeps the forward links sound at every moment, for the sake of fork. */
static uint64_t end_of_list(Peek *memory, uint64_t link) {
  for (uint32_t count = 0; count < MOST_STACKS && is_node(memory, link); count++)
    link = peek(memory, link);
  return link;
}

static void visit_list_if_head(Peek *memory, uint64_t head, uint64_t depth,
                               DescriptorVisitor *visit, void *context) {
  uint64_t link = peek(memory, head);
  if (link % SCAN_PAGE_BYTES == 0 || !mapping_at(memory->scan, link)) return;
  if (!is_node(memory, link) || end_of_list(memory, link) != head) return;
  for (uint32_t count = 0; count < MOST_STACKS && is_node(memory, link); count++) {
    uint64_t descriptor = link - DESCRIPTOR_LIST_OFFSET;
    int32_t tid = (int32_t)peek(memory, descriptor + DESCRIPTOR_TID_OFFSET);
    visit(context, (ListedThread){descriptor, descriptor + depth, tid});
    link = peek(memory, link);
  }
}

/* The heads are globals of one module: the loader, or libpthread before glibc 2.34. Its zeroed data
 * goes on in a second mapping, which may have been joined to any other. */
static AddressRange globals_around(const Scanner *scan, uint64_t head) {
  const Mapping *mapping = mapping_at(scan, head);
  if (mapping && mapping->flags & MAPPING_FILE) return (AddressRange){mapping->start, mapping->end};
  const Mapping *data = mapping ? mapping_at(scan, mapping->start - 1) : NULL;
  if (!data || !(data->flags & MAPPING_FILE)) return (AddressRange){0};
  return (AddressRange){data->start, smaller(mapping->end, head + SCAN_PAGE_BYTES)};
}

/* `depth` is how far each descriptor lies below its thread pointer. */
static AddressRange globals_of_threads(Peek *memory, uint64_t *depth) {
  Scanner *scan = memory->scan;
  for (const Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++) {
    uint64_t descriptor = descriptor_of(memory, thread->thread_pointer);
    if (!is_descriptor(memory, descriptor)) continue;
    *depth = thread->thread_pointer - descriptor;
    AddressRange globals =
        globals_around(scan, end_of_list(memory, descriptor + DESCRIPTOR_LIST_OFFSET));
    if (globals.end) return globals;
  }
  return (AddressRange){0};
}

bool descriptors_visit(Peek *memory, DescriptorVisitor *visit, void *context) {
  uint64_t depth = 0;
  AddressRange globals = globals_of_threads(memory, &depth);
  for (uint64_t at = globals.start; at < globals.end; at += WORD_BYTES)
    visit_list_if_head(memory, at, depth, visit, context);
  return globals.end != 0;
}

void stacks_emit(Scanner *scan) {
  Peek memory = {.scan = scan};
  if (!descriptors_visit(&memory, emit_stack, &memory))
    scan_emit(scan, SCAN_RECORD_UNKNOWN_STACKS, NULL, 0);
}

uint64_t stack_start_of(Scanner *scan, uint64_t thread_pointer, uint64_t stack_pointer) {
  Peek memory = {.scan = scan};
  uint64_t descriptor = descriptor_of(&memory, thread_pointer);
  if (!descriptor) return 0;
  AddressRange stack = stack_of(&memory, descriptor);
  return address_in(stack, stack_pointer) ? stack.start : 0;
}
