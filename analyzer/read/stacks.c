#include "read/stacks.h"

#include "base/hash.h"
#include "base/vector.h"

enum { FIRST_SLOTS = 256 };

/* The `kept` outermost frames of `holder`, then its own. No trie: that would cost a cache miss for
 * each frame, where this costs one for each stack. */
typedef struct {
  uint64_t first_own; /* In Stacks.frames. */
  StackId holder;     /* Its own `kept` is smaller. */
  uint16_t kept, depth;
} Stack;

/* Stacks with equal 64-bit hashes are taken to be equal. */
typedef struct __attribute__((packed, aligned(4))) {
  uint64_t hash;
  StackId stack;
} Slot;

struct Stacks {
  Vector stacks, frames, slots;
  uint32_t count;
  uint64_t frame_count;
  size_t slot_mask;
};

Stacks *stacks_new(void) {
  Stacks *stacks = g_new(Stacks, 1);
  *stacks = (Stacks){.count = NO_STACK + 1, .slot_mask = FIRST_SLOTS - 1};
  vector_reserve(&stacks->stacks, stacks->count, sizeof(Stack));
  vector_reserve(&stacks->slots, FIRST_SLOTS, sizeof(Slot));
  return stacks;
}

void stacks_free(Stacks *stacks) {
  vector_clear(&stacks->stacks);
  vector_clear(&stacks->frames);
  vector_clear(&stacks->slots);
  g_free(stacks);
}

uint32_t stacks_count(const Stacks *stacks) { return stacks->count; }

static const Stack *stack_at(const Stacks *stacks, StackId id) {
  return (const Stack *)stacks->stacks.items + id;
}

size_t stack_frames(const Stacks *stacks, StackId stack, FrameId frames[static STACK_CAPACITY]) {
  const FrameId *all = stacks->frames.items;
  const Stack *part = stack_at(stacks, stack);
  size_t depth = part->depth;
  for (size_t left = depth; left > 0; part = stack_at(stacks, part->holder))
    for (; left > part->kept; left--) *frames++ = all[part->first_own + (left - 1 - part->kept)];
  return depth;
}

static Slot *find_slot(const Stacks *stacks, uint64_t hash) {
  Slot *slots = stacks->slots.items;
  size_t i = (hash >> 32) & stacks->slot_mask;
  while (slots[i].stack && slots[i].hash != hash) i = (i + 1) & stacks->slot_mask;
  return &slots[i];
}

static void grow_slots(Stacks *stacks) {
  g_auto(Vector) old = stacks->slots;
  size_t old_count = stacks->slot_mask + 1;
  stacks->slots = (Vector){0};
  stacks->slot_mask = 4 * old_count - 1;
  vector_reserve(&stacks->slots, stacks->slot_mask + 1, sizeof(Slot));
  for (const Slot *slot = old.items; slot < (Slot *)old.items + old_count; slot++)
    if (slot->stack) *find_slot(stacks, slot->hash) = *slot;
}

static StackId add_stack(Stacks *stacks, const PathStep *path, size_t kept, size_t depth) {
  StackId holder = kept ? path[kept - 1].holder : NO_STACK;
  while (holder && stack_at(stacks, holder)->kept >= kept)
    holder = stack_at(stacks, holder)->holder;
  *VECTOR_AT(&stacks->stacks, Stack, stacks->count) =
      (Stack){stacks->frame_count, holder, (uint16_t)kept, (uint16_t)depth};
  for (size_t i = kept; i < depth; i++)
    *VECTOR_AT(&stacks->frames, FrameId, stacks->frame_count++) = path[i].frame;
  return stacks->count++;
}

StackId stacks_intern(Stacks *stacks, PathStep *path, size_t kept, size_t depth) {
  if (depth == 0) return NO_STACK;
  uint64_t hash = kept ? path[kept - 1].hash : 0;
  for (size_t i = kept; i < depth; i++) hash = path[i].hash = hash_step(hash, path[i].frame);

  Slot *slot = find_slot(stacks, hash);
  if (!slot->stack) *slot = (Slot){hash, add_stack(stacks, path, kept, depth)};
  StackId id = slot->stack;
  for (size_t i = kept; i < depth; i++) path[i].holder = id;
  if (stacks->count > stacks->slot_mask / 4 * 3) grow_slots(stacks);
  return id;
}
