#include "read/stacks.h"

#include "base/hash.h"
#include "base/vector.h"

#include <stdatomic.h>

enum {
  FIRST_SLOTS = 256,
  PAGE_BITS = 16,
  PAGE_STACKS = 1 << PAGE_BITS,
  FRAMES_PER_PIECE = 1 << 16
};

/* Stacks with equal 64-bit hashes are taken to be equal. */
typedef struct __attribute__((packed, aligned(4))) {
  uint64_t hash;
  StackId stack;
} Slot;

struct Stacks {
  Stack *pages[(UINT64_C(1) << 32) / PAGE_STACKS];
  _Atomic uint32_t count;
  GPtrArray *memory;
  FrameId *next_frame, *frames_end;
  Vector slots; /* Made when the first stack is interned, so a mere reader never pays for it. */
  size_t slot_mask;
};

static void *take_memory(Stacks *stacks, size_t bytes) {
  g_ptr_array_add(stacks->memory, g_malloc(bytes));
  return stacks->memory->pdata[stacks->memory->len - 1];
}

const Stack *stacks_at(const Stacks *stacks, StackId id) {
  return &stacks->pages[id >> PAGE_BITS][id % PAGE_STACKS];
}

static StackId append(Stacks *stacks, Stack stack) {
  StackId id = stacks->count;
  if (id % PAGE_STACKS == 0)
    stacks->pages[id >> PAGE_BITS] = take_memory(stacks, PAGE_STACKS * sizeof stack);
  stacks->pages[id >> PAGE_BITS][id % PAGE_STACKS] = stack;
  /* Pairs with the load in stacks_count(), and publishes the stack. */
  atomic_store_explicit(&stacks->count, id + 1, memory_order_release);
  return id;
}

Stacks *stacks_new(void) {
  Stacks *stacks = g_new0(Stacks, 1);
  stacks->memory = g_ptr_array_new_with_free_func(g_free);

  append(stacks, (Stack){0}); /* NO_STACK */
  return stacks;
}

void stacks_free(Stacks *stacks) {
  g_ptr_array_unref(stacks->memory);
  vector_clear(&stacks->slots);
  g_free(stacks);
}

uint32_t stacks_count(const Stacks *stacks) { return stacks->count; }

bool stack_frame_at(const Stacks *stacks, StackId stack, uint32_t inner, FrameId *frame) {
  const Stack *part = stacks_at(stacks, stack);
  if (inner >= part->depth) return false;
  uint32_t outer = part->depth - 1 - inner;
  while (outer < part->kept) part = stacks_at(stacks, part->holder);
  *frame = part->own[outer - part->kept];
  return true;
}

size_t stack_frames(const Stacks *stacks, StackId stack, FrameId frames[static STACK_CAPACITY]) {
  size_t depth = 0;
  FOR_EACH_FRAME(frame, stacks, stack) frames[depth++] = frame;
  return depth;
}

static Slot *home_slot(const Stacks *stacks, uint64_t hash) {
  return (Slot *)stacks->slots.items + ((hash >> 32) & stacks->slot_mask);
}

static Slot *find_slot(const Stacks *stacks, uint64_t hash) {
  Slot *first = stacks->slots.items, *slot = home_slot(stacks, hash);
  while (slot->stack && slot->hash != hash)
    slot = slot == first + stacks->slot_mask ? first : slot + 1;
  return slot;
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

static size_t own_count(const Stack *stack) { return stack->depth - stack->kept; }

static uint64_t hash_frames(uint64_t hash, const FrameId *frames, size_t count) {
  for (size_t i = 0; i < count; i++) hash = hash_step(hash, frames[i]);
  return hash;
}

/* Hashes the stacks that were loaded. Each goes on from the hash of the frames that it kept. */
static G_GNUC_NO_INLINE void make_slots(Stacks *stacks) {
  enum { AT_ONCE = 32 };
  size_t count = FIRST_SLOTS;
  while (count / 4 * 3 < stacks->count) count *= 2;
  stacks->slot_mask = count - 1;
  vector_reserve(&stacks->slots, count, sizeof(Slot));
  AUTO_HUGE uint64_t *of_kept = HUGE_ARRAY(uint64_t, stacks->count);
  for (StackId first = 1, some = 0; first < stacks->count; first += some) {
    uint64_t hashes[AT_ONCE];
    some = MIN(stacks->count - first, AT_ONCE);
    for (StackId i = 0; i < some; i++) {
      const Stack *stack = stacks_at(stacks, first + i), *holder = stacks_at(stacks, stack->holder);
      of_kept[first + i] =
          hash_frames(of_kept[stack->holder], holder->own, stack->kept - holder->kept);
      hashes[i] = hash_frames(of_kept[first + i], stack->own, own_count(stack));
      __builtin_prefetch(home_slot(stacks, hashes[i]));
    }
    for (StackId i = 0; i < some; i++) *find_slot(stacks, hashes[i]) = (Slot){hashes[i], first + i};
  }
}

static FrameId *take_frames(Stacks *stacks, size_t count) {
  if (!stacks->next_frame || (size_t)(stacks->frames_end - stacks->next_frame) < count) {
    size_t room = MAX(count, FRAMES_PER_PIECE);
    stacks->next_frame = take_memory(stacks, room * sizeof(FrameId));
    stacks->frames_end = stacks->next_frame + room;
  }
  stacks->next_frame += count;
  return stacks->next_frame - count;
}

static StackId add_stack(Stacks *stacks, const PathStep *path, size_t kept, size_t depth) {
  StackId holder = kept ? path[kept - 1].holder : NO_STACK;
  while (holder && stacks_at(stacks, holder)->kept >= kept)
    holder = stacks_at(stacks, holder)->holder;
  FrameId *own = take_frames(stacks, depth - kept);
  for (size_t i = kept; i < depth; i++) own[i - kept] = path[i].frame;
  return append(stacks, (Stack){own, holder, (uint16_t)kept, (uint16_t)depth});
}

StackId stacks_intern(Stacks *stacks, PathStep *path, size_t kept, size_t depth) {
  if (depth == 0) return NO_STACK;
  if (G_UNLIKELY(!stacks->slots.items)) make_slots(stacks);
  uint64_t hash = kept ? path[kept - 1].hash : 0;
  for (size_t i = kept; i < depth; i++) hash = path[i].hash = hash_step(hash, path[i].frame);

  Slot *slot = find_slot(stacks, hash);
  if (!slot->stack) *slot = (Slot){hash, add_stack(stacks, path, kept, depth)};
  StackId id = slot->stack;
  for (size_t i = kept; i < depth; i++) path[i].holder = id;
  if (stacks->count > stacks->slot_mask / 4 * 3) grow_slots(stacks);
  return id;
}

/* ---- Saving and loading ---------------------------------------------------------------------- */

typedef struct {
  StackId holder;
  uint32_t kept, depth;
} SavedStack;

static void save_group(const Stacks *stacks, Archive *archive, StackId first, size_t count) {
  SavedStack rows[ARCHIVE_GROUP_ROWS];
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameId));
  for (size_t i = 0; i < count; i++) {
    const Stack *stack = stacks_at(stacks, first + i);
    rows[i] = (SavedStack){stack->holder, stack->kept, stack->depth};
    g_array_append_vals(frames, stack->own, own_count(stack));
  }
  archive_rows(archive, rows, count, sizeof *rows);
  archive_rows(archive, frames->data, frames->len, sizeof(FrameId));
}

static bool is_sound(const Stacks *stacks, SavedStack row) {
  if (row.holder >= stacks->count || row.depth > STACK_CAPACITY || row.kept > row.depth)
    return false;
  const Stack *holder = stacks_at(stacks, row.holder);
  return row.holder ? holder->kept < row.kept && row.kept <= holder->depth : row.kept == 0;
}

static void load_group(Stacks *stacks, Archive *archive, size_t count, uint32_t frame_count) {
  SavedStack rows[ARCHIVE_GROUP_ROWS];
  archive_rows(archive, rows, count, sizeof *rows);
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += MIN(rows[i].depth - rows[i].kept, STACK_CAPACITY);
  FrameId *own = take_frames(stacks, total);
  archive_rows(archive, own, total, sizeof *own);
  for (size_t i = 0; i < total; i++) archive_require(archive, own[i] < frame_count);
  for (size_t i = 0; i < count && archive_require(archive, is_sound(stacks, rows[i])); i++) {
    append(stacks, (Stack){own, rows[i].holder, rows[i].kept, rows[i].depth});
    own += rows[i].depth - rows[i].kept;
  }
}

void stacks_archive(Stacks *stacks, Archive *archive, uint32_t frame_count) {
  uint32_t count = archive_count(archive, stacks->count);
  for (size_t first = 1; first < count && !archive->failed; first += ARCHIVE_GROUP_ROWS) {
    size_t some = MIN(count - first, ARCHIVE_GROUP_ROWS);
    if (archive->loading)
      load_group(stacks, archive, some, frame_count);
    else
      save_group(stacks, archive, first, some);
  }
}
