#include "stack/unwinder.h"

#include "common/os/sys.h"
#include "stack/unwind_row.h"

#include <string.h>

typedef struct {
  FrameView frame;
  UnwindEntry entry;
  UnwindRow row;
  uintptr_t frame_address;
} Step;

static bool evaluate(const Step *step, const Place *place, uintptr_t *value) {
  const uintptr_t *pushed = place == &step->row.frame_address ? NULL : &step->frame_address;
  return unwind_expression_evaluate(unwind_row_expression(&step->entry, *place), &step->frame,
                                    pushed, value);
}

/* Sets `value` to what is in the place, unless that is unchanged. */
static bool fetch(const Step *step, const Place *place, uintptr_t *value) {
  const FrameView *frame = &step->frame;
  uintptr_t offset = (uintptr_t)(intptr_t)place->operand;
  uintptr_t address = step->frame_address + offset;
  switch (place->kind) {
  case PLACE_REGISTER: *value = frame->registers->value[place->base] + offset; return true;
  case PLACE_IS_OFFSET: *value = address; return true;
  case PLACE_AT_OFFSET: return frame->read(frame->context, address, value);
  case PLACE_IS_EXPRESSION: return evaluate(step, place, value);
  case PLACE_AT_EXPRESSION:
    return evaluate(step, place, &address) && frame->read(frame->context, address, value);
  default: return true;
  }
}

static StepResult follow_row(Step *step, Registers *caller, uint64_t wanted) {
  const UnwindRow *row = &step->row;
  uint64_t column = step->entry.return_register;
  const Place *return_address = &row->registers[column];
  if (return_address->kind == PLACE_LOST) return STEP_NO_CALLER;
  if (return_address->kind == PLACE_UNCHANGED) {
    /* Only a link register can still have it, and then only after a signal. */
    if (column == REGISTER_IP || !caller->value[column]) return STEP_FAILED;
    caller->value[REGISTER_IP] = caller->value[column];
  }
  if (row->frame_address.kind == PLACE_LOST ||
      !fetch(step, &row->frame_address, &step->frame_address) ||
      !fetch(step, return_address, &caller->value[REGISTER_IP]))
    return STEP_FAILED;
  if (!caller->value[REGISTER_IP]) return STEP_NO_CALLER;

  caller->value[REGISTER_SP] = step->frame_address;
  for (int number = 0; number < REGISTER_COUNT; number++)
    if (number != REGISTER_IP && wanted >> number & 1 &&
        !fetch(step, &row->registers[number], &caller->value[number]))
      return STEP_FAILED;
  if (column != REGISTER_IP) caller->value[column] = 0; /* The call overwrote what it held. */
  return step->entry.is_signal_frame ? STEP_INTERRUPTED : STEP_DONE;
}

static bool is_bare_sigreturn(uintptr_t code) {
  size_t bytes = sizeof BARE_SIGRETURN;
  return bytes && sys_is_readable(code) && sys_is_readable(code + bytes - 1) &&
         memcmp((const void *)code, BARE_SIGRETURN, bytes) == 0;
}

static StepResult follow_signal_frame(const FrameView *frame, Registers *caller, uint64_t wanted) {
  uintptr_t saved = frame->registers->value[REGISTER_SP] + SIGNAL_REGISTERS_OFFSET;
  for (int number = 0; number < REGISTER_COUNT; number++, saved += sizeof saved)
    if ((number == REGISTER_IP || wanted >> number & 1) &&
        !frame->read(frame->context, saved, &caller->value[number]))
      return STEP_FAILED;
  return STEP_INTERRUPTED;
}

static bool is_in_stub(uintptr_t ip) {
  return STUB_REACH_BYTES > 0 && sys_is_readable(ip - STUB_REACH_BYTES) &&
         sys_is_readable(ip + STUB_REACH_BYTES) && arch_is_in_stub(ip);
}

static StepResult step_without_entry(const FrameView *frame, Registers *caller, uint64_t wanted) {
  uintptr_t ip = caller->value[REGISTER_IP];
  uintptr_t link = caller->value[REGISTER_LINK];
  if (is_bare_sigreturn(ip + 1)) return follow_signal_frame(frame, caller, wanted);
  if (!link || !is_in_stub(ip)) return STEP_NO_CALLER;
  caller->value[REGISTER_LINK] = 0;
  caller->value[REGISTER_IP] = link;
  return STEP_DONE;
}

StepResult unwinder_step(Registers *registers, uint64_t wanted, UnwindRead *read, void *context) {
  Registers before = *registers;
  Step step = {.frame = {&before, read, context}};
  uintptr_t ip = before.value[REGISTER_IP];
  LoadedModule module = loader_module_at(ip);
  if (!unwind_table_find(&module, ip, &step.entry))
    return step_without_entry(&step.frame, registers, wanted);
  if (step.entry.return_register >= REGISTER_COUNT || !unwind_row_at(&step.entry, ip, &step.row))
    return STEP_FAILED;
  return follow_row(&step, registers, wanted);
}

typedef struct {
  uintptr_t page; /* The last one that was found readable. */
} RealMemory;

static bool read_real(void *context, uintptr_t address, uintptr_t *value) {
  RealMemory *memory = context;
  uintptr_t page = address >> SMALLEST_PAGE_SHIFT;
  if (address % sizeof *value || !page) return false;
  if (page != memory->page && !sys_is_readable(address)) return false;
  memory->page = page;
  *value = *(const uintptr_t *)address;
  return true;
}

bool unwinder_walk(const Registers *start, UnwindVisit *visit, void *context) {
  Registers registers = *start;
  RealMemory memory = {0};
  uintptr_t *ip = &registers.value[REGISTER_IP];
  while (visit(context, &registers)) {
    --*ip;
    StepResult result = unwinder_step(&registers, PRESERVED_REGISTERS, read_real, &memory);
    if (result == STEP_NO_CALLER || result == STEP_FAILED) return result == STEP_NO_CALLER;
    *ip = arch_unsigned(*ip) + (result == STEP_INTERRUPTED);
  }
  return false;
}
