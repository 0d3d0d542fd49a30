#include "divert/patch.h"

#include "common/os/sys.h"
#include "divert/diverted.h"
#include "divert/planner.h"

#include <string.h>

#ifndef PT_GNU_PROPERTY /* New in glibc 2.32. */
#define PT_GNU_PROPERTY 0x6474e553
#endif

#define CELLS_BYTES page_up(MAX_DIVERSIONS * sizeof(Cell))

enum { RUNNABLE = PROT_READ | PROT_EXEC };

typedef struct {
  const Carrier *module;
  uintptr_t bias;
  Span span;
  Cell *cells;
  Plan *plan;
} Patching;

/* Of a program with gaps between its segments, the loader only tells one segment's. */
static Span span_of(const Carrier *module) {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const ElfW(Phdr) *load = module->segments; load < module->segments + module->segment_count;
       load++) {
    if (load->p_type != PT_LOAD) continue;
    if (load->p_vaddr < start) start = load->p_vaddr;
    end = load->p_vaddr + load->p_memsz;
  }
  return end ? (Span){module->handle->l_addr + start, end - start} : (Span){0};
}

/* Below the module, since a program's break grows from its end. */
static Cell *map_cells_near(Span module) {
  for (uintptr_t distance = CELLS_BYTES; distance < CPU_PATCH_REACH && distance < module.start;
       distance += page_up(distance / 4)) {
    void *wanted = (void *)(page_down(module.start) - distance);
    void *cells = sys_map(wanted, CELLS_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!cells || module.start - (uintptr_t)cells < CPU_PATCH_REACH ||
        (uintptr_t)cells - module.start < CPU_PATCH_REACH)
      return cells;
    sys(munmap, cells, CELLS_BYTES);
  }
  return NULL;
}

static bool is_in_segment(const Carrier *module, Extent extent, uint32_t flags) {
  for (const ElfW(Phdr) *load = module->segments; load < module->segments + module->segment_count;
       load++)
    if (load->p_type == PT_LOAD && (load->p_flags & flags) == flags &&
        extent.start - load->p_vaddr < load->p_filesz &&
        extent.bytes <= load->p_filesz - (extent.start - load->p_vaddr))
      return true;
  return false;
}

static bool is_unchanged(const Patching *patching, Witness witness, uint32_t flags) {
  const uint8_t *start = (const uint8_t *)(patching->bias + witness.extent.start);
  return is_in_segment(patching->module, witness.extent, flags) &&
         witness_checksum(start, witness.extent.bytes) == witness.checksum;
}

static bool plan_fits(const Patching *patching) {
  const Plan *plan = patching->plan;
  if (plan->build_id.extent.bytes && !is_unchanged(patching, plan->build_id, PF_R)) return false;
  for (size_t i = 0; i < plan->count; i++)
    if (!is_unchanged(patching, plan->diversions[i].function, PF_R | PF_X)) return false;
  return true;
}

static bool is_code(const ElfW(Phdr) * segment) {
  return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static void *first_code_page(const Patching *patching) {
  const Carrier *module = patching->module;
  for (size_t i = 0; i < module->segment_count; i++)
    if (is_code(&module->segments[i]))
      return (void *)page_down(patching->bias + module->segments[i].p_vaddr);
  return NULL;
}

/* What the loader has added to the protection of the module's code. */
static int guard_of(const Patching *patching) {
  const Carrier *module = patching->module;
  for (const ElfW(Phdr) *note = module->segments; note < module->segments + module->segment_count;
       note++)
    if (note->p_type == PT_GNU_PROPERTY)
      return cpu_code_guard((const void *)(patching->bias + note->p_vaddr), note->p_memsz);
  return 0;
}

/* The code stays executable all the while: a policy may forbid making it so again. */
static bool protect_code(const Patching *patching, bool writable) {
  const Carrier *module = patching->module;
  bool done = true;
  for (const ElfW(Phdr) *load = module->segments; load < module->segments + module->segment_count;
       load++) {
    if (!is_code(load) || load->p_flags & PF_W) continue;
    uintptr_t start = patching->bias + load->p_vaddr;
    done &= sys(mprotect, page_down(start), start % page_bytes() + load->p_filesz,
                RUNNABLE | guard_of(patching) | (writable ? PROT_WRITE : 0)) == 0;
  }
  return done;
}

static const Allocator *add_allocator(const Patching *patching) {
  const Plan *plan = patching->plan;
  bool named = plan->families & FAMILIES_KNOWN;
  return diverted_add_allocator(
      (Allocator){.module = patching->span,
                  .bias = patching->bias,
                  .code = named ? &plan->code : NULL,
                  .data = named ? &plan->data : NULL,
                  .visit_heap =
                      plan->visit_heap ? (void *)(patching->bias + plan->visit_heap) : NULL},
      plan->count);
}

static void divert(const Patching *patching, size_t index, const Allocator *allocator,
                   const char *gates) {
  const Diversion *diversion = &patching->plan->diversions[index];
  Cell *cell = &patching->cells[index];
  size_t gate =
      diverted_add((Diverted){.entry = diversion->entry,
                              .address = patching->bias + diversion->function.extent.start,
                              .original = cell->original,
                              .allocator = allocator});
  *cell = diversion->cell;
  cell->hook = (uintptr_t)(gates + gate * GATE_BYTES);
  char *place = (char *)(patching->bias + diversion->patched.start);
  memcpy(place, diversion->patch, diversion->patched.bytes);
  __builtin___clear_cache((char *)cell, (char *)(cell + 1));
  __builtin___clear_cache(place, place + diversion->patched.bytes);
}

static const char *follow_plan(const Patching *patching, const char *gates) {
  const Plan *plan = patching->plan;
  if (!plan_fits(patching)) return "its code in memory is not that of its file";
  if (plan->fakes_calls && cpu_has_shadow_stack())
    return "an entry point starts with a call, which a shadow stack ties to its place";
  bool open = sys(mprotect, patching->cells, CELLS_BYTES, RUNNABLE | PROT_WRITE) == 0 &&
              protect_code(patching, true);
  const Allocator *allocator = open ? add_allocator(patching) : NULL;
  /* The known ones call the C library, so a compiler counts on no register that they keep. */
  if (allocator && !(plan->families & FAMILIES_KNOWN)) cpu_gates_keep_wide_registers();
  for (size_t i = 0; allocator && i < plan->count; i++) divert(patching, i, allocator, gates);
  protect_code(patching, false);
  if (!open) return "the system does not let it change its code";
  sys(mprotect, patching->cells, CELLS_BYTES, RUNNABLE);
  return allocator ? NULL : "it has too many allocators";
}

static const char *plan_and_patch(const Patching *patching, const char *gates) {
  if (!patching->plan || !patching->cells) return "there is no room for code beside it";
  PlanRequest request = {.path = patching->module->path,
                         .families = patching->module->families,
                         .cells = (uintptr_t)patching->cells - patching->bias,
                         .code = first_code_page(patching)};
  return planner_ask(request, patching->plan) ?: follow_plan(patching, gates);
}

bool patch_module(const Carrier *module, const char *gates, Text *why) {
  Patching patching = {.module = module, .bias = module->handle->l_addr, .span = span_of(module)};
  patching.cells = map_cells_near(patching.span);
  patching.plan = sys_map(NULL, sizeof(Plan), MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const char *refusal = plan_and_patch(&patching, gates);
  if (refusal) text_add(why, refusal);
  if (refusal && patching.cells) sys(munmap, patching.cells, CELLS_BYTES);
  if (patching.plan) sys(munmap, patching.plan, sizeof(Plan));
  return !refusal;
}
