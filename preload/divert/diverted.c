#include "divert/diverted.h"

#include "state/internal.h"

#include <string.h>

enum { MAX_ALLOCATORS = 8 };

Diverted diverted[GATE_COUNT];
static size_t function_count;
static Allocator allocators[MAX_ALLOCATORS];
static size_t allocator_count;
static const char *misses[MAX_ALLOCATORS];
static size_t miss_count;

static void *keep(const void *start, size_t bytes) {
  void *copy = internal_allocate(bytes, 0);
  return copy ? memcpy(copy, start, bytes) : NULL;
}

static const Extents *keep_extents(const Extents *extents) {
  if (!extents) return NULL;
  return keep(extents, offsetof(Extents, at) + extents->count * sizeof(Extent));
}

const Allocator *diverted_add_allocator(Allocator allocator, size_t functions) {
  if (allocator_count == MAX_ALLOCATORS || functions > GATE_COUNT - function_count) return NULL;
  allocator.code = keep_extents(allocator.code);
  allocator.data = keep_extents(allocator.data);
  allocators[allocator_count] = allocator;
  return &allocators[allocator_count++];
}

size_t diverted_add(Diverted function) {
  diverted[function_count] = function;
  return function_count++;
}

const Diverted *diverted_at(uintptr_t address) {
  for (size_t i = 0; i < function_count; i++)
    if (diverted[i].address == address) return &diverted[i];
  return NULL;
}

const Allocator *diverted_allocator(size_t index) {
  return index < allocator_count ? &allocators[index] : NULL;
}

static const Allocator *allocator_at(uintptr_t address) {
  for (size_t i = 0; i < allocator_count; i++)
    if (span_has(allocators[i].module, address)) return &allocators[i];
  return NULL;
}

static bool is_own_code(const Allocator *allocator, uintptr_t address) {
  const Extents *code = allocator->code;
  for (size_t i = 0; code && i < code->count; i++)
    if (address - allocator->bias - code->at[i].start < code->at[i].bytes) return true;
  return allocator->fills_module;
}

/* An allocator may call back into the program, as to its new-handler. */
bool diverted_is_inner_call(uintptr_t address) {
  const Allocator *allocator = this_thread.in_allocator ? allocator_at(address) : NULL;
  return allocator && (!allocator->code || is_own_code(allocator, address));
}

/* It also maps memory from its constructor, its background threads and its other functions. */
bool diverted_is_mapping_call(uintptr_t address) {
  const Allocator *allocator = allocator_at(address);
  return allocator && (this_thread.in_allocator || is_own_code(allocator, address));
}

void diverted_add_miss(const char *description) {
  if (miss_count < MAX_ALLOCATORS)
    misses[miss_count++] = keep(description, strlen(description) + 1) ?: "";
}

const char *diverted_miss(size_t index) { return index < miss_count ? misses[index] : NULL; }
