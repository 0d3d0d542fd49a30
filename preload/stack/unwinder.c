#include "stack/unwinder.h"

#include "common/os/sys.h"
#include "stack/unwind_row.h"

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

static StepResult follow_row(Step *step, Registers *caller, uint32_t wanted) {
  const UnwindRow *row = &step->row;
  const Place *return_address = &row->registers[step->entry.return_register];
  if (return_address->kind == PLACE_LOST) return STEP_NO_CALLER;
  if (row->frame_address.kind == PLACE_LOST || return_address->kind == PLACE_UNCHANGED ||
      !fetch(step, &row->frame_address, &step->frame_address) ||
      !fetch(step, return_address, &caller->value[REGISTER_IP]))
    return STEP_FAILED;
  if (!caller->value[REGISTER_IP]) return STEP_NO_CALLER;

  caller->value[REGISTER_SP] = step->frame_address;
  for (int number = 0; number < REGISTER_COUNT; number++)
    if (number != REGISTER_IP && wanted >> number & 1 &&
        !fetch(step, &row->registers[number], &caller->value[number]))
      return STEP_FAILED;
  return STEP_DONE;
}

StepResult unwinder_step(Registers *registers, uint32_t wanted, UnwindRead *read, void *context) {
  Registers before = *registers;
  Step step = {.frame = {&before, read, context}};
  uintptr_t ip = before.value[REGISTER_IP];
  LoadedModule module = loader_module_at(ip);
  if (!unwind_table_find(&module, ip, &step.entry)) return STEP_NO_CALLER;
  if (step.entry.return_register >= REGISTER_COUNT || !unwind_row_at(&step.entry, ip, &step.row))
    return STEP_FAILED;
  return follow_row(&step, registers, wanted);
}

typedef struct {
  uintptr_t page; /* The last one that was found readable. */
} RealMemory;

static bool read_real(void *context, uintptr_t address, uintptr_t *value) {
  RealMemory *memory = context;
  uintptr_t page = address >> PAGE_SHIFT;
  if (address % sizeof *value || !page) return false;
  if (page != memory->page && !sys_is_readable(address)) return false;
  memory->page = page;
  *value = *(const uintptr_t *)address;
  return true;
}

/* A call leaves the return address just below the caller's SP. A signal does not. */
static bool was_interrupted(RealMemory *memory, const Registers *registers) {
  uintptr_t below = 0;
  return !read_real(memory, registers->value[REGISTER_SP] - sizeof below, &below) ||
         below != registers->value[REGISTER_IP];
}

bool unwinder_walk(const Registers *start, UnwindVisit *visit, void *context) {
  Registers registers = *start;
  RealMemory memory = {0};
  StepResult result = STEP_DONE;
  while (result == STEP_DONE && visit(context, &registers)) {
    registers.value[REGISTER_IP]--;
    result = unwinder_step(&registers, PRESERVED_REGISTERS, read_real, &memory);
    if (result == STEP_DONE) registers.value[REGISTER_IP] += was_interrupted(&memory, &registers);
  }
  return result == STEP_NO_CALLER;
}
