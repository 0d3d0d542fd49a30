/* Each heap of each process has a sequence of its own. Perfetto keeps a sequence's previous totals
 * by stack alone, and wants its packets numbered in order of time, which processes are not in. */
#include "export/perfetto_heap.h"

#include "replay/stack_rows.h"

enum { SAMPLES_PER_PACKET = 1024 };

typedef struct {
  const char *name;
  uint32_t sequence;
  uint64_t packets;
  GArray *changed; /* uint32_t: the tallies that have changed since the last dump. */
} Profile;

typedef struct {
  Amount allocated, freed;
  Profile *profile;
  StackId stack;
  HeapId heap;   /* The latest of those with the profile's name. */
  uint32_t next; /* Another tally of the stack, or 0. */
  bool changed, defined;
} Tally;

typedef struct Watch Watch;
struct Watch {
  PerfettoHeap *owner;
  Watch *outer;        /* That of the process which forked it. */
  GArray *tallies;     /* Tally. Element 0 is not used. */
  GPtrArray *profiles; /* Profile * */
  GHashTable *profiles_by_name;
};

struct PerfettoHeap {
  PerfettoWriter *writer;
  PerfettoStacks *stacks;
  Analysis *analysis;
  StackRows first_tallies; /* uint32_t */
  Watch *current;
};

static Tally *tally_at(const Watch *watch, uint32_t index) {
  return &g_array_index(watch->tallies, Tally, index);
}

static void free_profile(void *pointer) {
  Profile *profile = pointer;
  g_array_unref(profile->changed);
  g_free(profile);
}

/* Perfetto's UI has a label of its own for "libc.malloc". */
static Profile *find_profile(Watch *watch, HeapId heap) {
  const char *name =
      heap == HEAP_MALLOC ? "libc.malloc" : analysis_heap(watch->owner->analysis, heap)->name;
  Profile *profile = g_hash_table_lookup(watch->profiles_by_name, name);
  if (profile) return profile;
  profile = g_new(Profile, 1);
  *profile = (Profile){.name = name,
                       .sequence = perfetto_begin_sequence(watch->owner->writer),
                       .changed = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  g_ptr_array_add(watch->profiles, profile);
  g_hash_table_insert(watch->profiles_by_name, (char *)name, profile);
  return profile;
}

/* Moves the block's tally to the front of its stack's list, making it if need be. */
static G_GNUC_NO_INLINE void find_tally(Watch *watch, const Block *block, uint32_t *first) {
  Profile *profile = find_profile(watch, block->heap);
  uint32_t *link = first;
  while (*link && tally_at(watch, *link)->profile != profile) link = &tally_at(watch, *link)->next;
  uint32_t index = *link ? *link : watch->tallies->len;
  if (*link)
    *link = tally_at(watch, index)->next;
  else
    g_array_append_vals(watch->tallies, &(Tally){.profile = profile, .stack = block->stack}, 1);
  tally_at(watch, index)->heap = block->heap;
  tally_at(watch, index)->next = *first;
  *first = index;
}

static Tally *change_tally(Watch *watch, const Block *block) {
  uint32_t *first = stack_rows_get(&watch->owner->first_tallies, block->stack);
  if (G_UNLIKELY(tally_at(watch, *first)->heap != block->heap)) find_tally(watch, block, first);
  Tally *tally = tally_at(watch, *first);
  if (G_UNLIKELY(!tally->changed)) g_array_append_vals(tally->profile->changed, first, 1);
  tally->changed = true;
  return tally;
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  Tally *tally = change_tally(state, block);
  Amount amount = block_amount(process, block);
  if (G_UNLIKELY(block->flags & BLOCK_REMAINDER)) {
    tally->freed.bytes -= amount.bytes; /* The whole mapping was counted as freed just now. */
    amount.bytes = 0;
  }
  amount_add(&tally->allocated, amount);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release G_GNUC_UNUSED) {
  amount_add(&change_tally(state, block)->freed, block_amount(process, block));
}

static void *on_begin(void *self, const Process *process G_GNUC_UNUSED,
                      const Live *live G_GNUC_UNUSED) {
  PerfettoHeap *heap = self;
  Watch watch = {heap, heap->current, g_array_new(FALSE, TRUE, sizeof(Tally)),
                 g_ptr_array_new_with_free_func(free_profile),
                 g_hash_table_new(g_str_hash, g_str_equal)};
  g_array_set_size(watch.tallies, 1);
  stack_rows_enter(&heap->first_tallies);
  heap->current = g_memdup2(&watch, sizeof watch);
  return heap->current;
}

static void on_end(void *state, const Process *process G_GNUC_UNUSED,
                   const Live *live G_GNUC_UNUSED) {
  g_autofree Watch *watch = state;
  watch->owner->current = watch->outer;
  stack_rows_leave(&watch->owner->first_tallies);
  g_hash_table_unref(watch->profiles_by_name);
  g_ptr_array_unref(watch->profiles);
  g_array_unref(watch->tallies);
}

/* ---- Dumps ---------------------------------------------------------------------------------- */

static void define_stacks(PerfettoHeap *heap, const Profile *profile, guint first, guint end) {
  StackId stacks[SAMPLES_PER_PACKET];
  size_t count = 0;
  for (guint i = first; i < end; i++) {
    Tally *tally = tally_at(heap->current, g_array_index(profile->changed, uint32_t, i));
    if (!tally->defined) stacks[count++] = tally->stack;
    tally->defined = true;
  }
  perfetto_stacks_define(heap->stacks, profile->sequence, stacks, count);
}

/* Writes the changed tallies from `first` to `end`. `dump` has all but the samples. */
static void write_samples(PerfettoHeap *heap, Profile *profile, guint first, guint end,
                          Perfetto__ProcessHeapSamples dump) {
  g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);
  for (guint i = first; i < end; i++) {
    Tally *tally = tally_at(heap->current, g_array_index(profile->changed, uint32_t, i));
    tally->changed = false;
    perfetto_keep(
        samples,
        PERFETTO(HeapSample, heap_sample, .callstack_id = perfetto_stack_iid(tally->stack),
                 .self_allocated = tally->allocated.bytes, .alloc_count = tally->allocated.blocks,
                 .self_freed = tally->freed.bytes, .free_count = tally->freed.blocks));
  }
  dump.n_samples = samples->len;
  dump.samples = (Perfetto__HeapSample **)samples->pdata;
  Perfetto__ProcessHeapSamples *dumps = &dump;
  Perfetto__ProfilePacket *packet =
      PERFETTO(ProfilePacket, profile_packet, .n_process_dumps = 1, .process_dumps = &dumps,
               .continued = end < profile->changed->len, .index = profile->packets++);
  perfetto_write(heap->writer,
                 PERFETTO_PACKET(profile->sequence, .has_timestamp = 1, .timestamp = dump.timestamp,
                                 .profile_packet = packet));
}

void perfetto_heap_dump(PerfettoHeap *heap, uint32_t pid, uint64_t time) {
  const GPtrArray *profiles = heap->current->profiles;
  for (guint i = 0; i < profiles->len; i++) {
    Profile *profile = profiles->pdata[i];
    for (guint first = 0; first < profile->changed->len; first += SAMPLES_PER_PACKET) {
      guint end = MIN(profile->changed->len, first + SAMPLES_PER_PACKET);
      define_stacks(heap, profile, first, end);
      write_samples(heap, profile, first, end,
                    *PERFETTO(ProcessHeapSamples, process_heap_samples, .pid = pid,
                              .timestamp = time, .heap_name = (char *)profile->name));
    }
    g_array_set_size(profile->changed, 0);
  }
}

PerfettoHeap *perfetto_heap_new(PerfettoWriter *writer, PerfettoStacks *stacks,
                                Analysis *analysis) {
  PerfettoHeap *heap = g_new(PerfettoHeap, 1);
  *heap = (PerfettoHeap){.writer = writer, .stacks = stacks, .analysis = analysis};
  stack_rows_init(&heap->first_tallies, sizeof(uint32_t));
  return heap;
}

void perfetto_heap_free(PerfettoHeap *heap) {
  stack_rows_clear(&heap->first_tallies);
  g_free(heap);
}

Observer perfetto_heap_observer(PerfettoHeap *heap) {
  return (Observer){.self = heap,
                    .unfiltered = filter_is_default(heap->analysis->filter),
                    .begin = on_begin,
                    .end = on_end,
                    .allocate = on_allocate,
                    .release = on_release};
}
