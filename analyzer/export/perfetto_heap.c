/* Each heap of each process has a sequence of its own. Perfetto keeps a sequence's previous totals
 * by stack alone, and wants its packets numbered in order of time, which processes are not in. */
#include "export/perfetto_heap.h"

#include "index/selection.h"

enum { SAMPLES_PER_PACKET = 1024 };

/* What Perfetto has been told of a stack. */
typedef struct {
  StackId stack;
  Amount allocated, freed;
} Told;

/* Of the heaps that have one name. */
typedef struct {
  const char *name;
  uint32_t id;
  uint64_t packets;
  GArray *told; /* Told */
  GArray *rows; /* TallyRow, of the dump being made. The first ones line up with `told`. */
} HeapSequence;

struct PerfettoHeap {
  PerfettoWriter *writer;
  PerfettoStacks *stacks;
  Analysis *analysis;

  /* Of the latest dump. */
  const Process *process;
  GPtrArray *sequences; /* HeapSequence * */
  GHashTable *sequences_by_name;
};

static void free_sequence(void *pointer) {
  HeapSequence *sequence = pointer;
  g_array_unref(sequence->told);
  g_array_unref(sequence->rows);
  g_free(sequence);
}

PerfettoHeap *perfetto_heap_new(PerfettoWriter *writer, PerfettoStacks *stacks,
                                Analysis *analysis) {
  PerfettoHeap heap = {writer, stacks, analysis,
                       .sequences = g_ptr_array_new_with_free_func(free_sequence),
                       .sequences_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
  return g_memdup2(&heap, sizeof heap);
}

void perfetto_heap_free(PerfettoHeap *heap) {
  g_hash_table_unref(heap->sequences_by_name);
  g_ptr_array_unref(heap->sequences);
  g_free(heap);
}

/* Perfetto's UI has a label of its own for "libc.malloc". */
static HeapSequence *sequence_of(PerfettoHeap *heap, HeapId id) {
  const char *name = id == HEAP_MALLOC ? "libc.malloc" : analysis_heap(heap->analysis, id)->name;
  HeapSequence *sequence = g_hash_table_lookup(heap->sequences_by_name, name);
  if (sequence) return sequence;
  sequence = g_new(HeapSequence, 1);
  *sequence = (HeapSequence){name, perfetto_begin_sequence(heap->writer), 0,
                             g_array_new(false, true, sizeof(Told)), tally_rows_new()};
  g_ptr_array_add(heap->sequences, sequence);
  g_hash_table_insert(heap->sequences_by_name, (char *)name, sequence);
  return sequence;
}

/* Perfetto's totals only rise, and their difference is what is live. A partial unmap can leave more
 * blocks than were allocated, so those count as allocations. Returns whether either has changed. */
static bool advance(uint64_t *allocated, uint64_t *freed, uint64_t now_allocated, uint64_t live) {
  uint64_t total = MAX(MAX(*allocated, now_allocated), *freed + live);
  bool changed = total != *allocated || total - live != *freed;
  *allocated = total;
  *freed = total - live;
  return changed;
}

/* Returns those that have changed (Told *), and leaves the rows empty for the next dump. */
static GPtrArray *update_told(HeapSequence *sequence) {
  GPtrArray *changed = g_ptr_array_new();
  tally_rows_fold_stacks(sequence->rows);
  g_array_set_size(sequence->told, sequence->rows->len);
  for (guint i = 0; i < sequence->rows->len; i++) {
    Told *told = &g_array_index(sequence->told, Told, i);
    Counts *now = &tally_row(sequence->rows, i)->counts;
    told->stack = tally_row(sequence->rows, i)->bin.stack;
    bool bytes =
        advance(&told->allocated.bytes, &told->freed.bytes, now->allocated.bytes, now->live.bytes);
    bool blocks = advance(&told->allocated.blocks, &told->freed.blocks, now->allocated.blocks,
                          now->live.blocks);
    if (bytes || blocks) g_ptr_array_add(changed, told);
    *now = (Counts){0};
  }
  return changed;
}

/* `dump` has all but the samples. */
static void write_samples(PerfettoHeap *heap, HeapSequence *sequence, Told *const *changed,
                          size_t count, bool continued, Perfetto__ProcessHeapSamples dump) {
  g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);
  for (size_t i = 0; i < count; i++) {
    const Told *told = changed[i];
    perfetto_keep(samples,
                  PERFETTO(HeapSample, heap_sample, .callstack_id = perfetto_stack_iid(told->stack),
                           .self_allocated = told->allocated.bytes,
                           .alloc_count = told->allocated.blocks, .self_freed = told->freed.bytes,
                           .free_count = told->freed.blocks));
  }
  dump.n_samples = samples->len;
  dump.samples = (Perfetto__HeapSample **)samples->pdata;
  Perfetto__ProcessHeapSamples *dumps = &dump;
  Perfetto__ProfilePacket *packet =
      PERFETTO(ProfilePacket, profile_packet, .n_process_dumps = 1, .process_dumps = &dumps,
               .continued = continued, .index = sequence->packets++);
  perfetto_write(heap->writer,
                 PERFETTO_PACKET(sequence->id, .has_timestamp = 1, .timestamp = dump.timestamp,
                                 .profile_packet = packet));
}

static void define_stacks(PerfettoHeap *heap, const HeapSequence *sequence, guint first) {
  while (first < sequence->told->len) {
    StackId stacks[SAMPLES_PER_PACKET];
    size_t count = 0;
    while (count < SAMPLES_PER_PACKET && first < sequence->told->len)
      stacks[count++] = g_array_index(sequence->told, Told, first++).stack;
    perfetto_stacks_define(heap->stacks, sequence->id, stacks, count);
  }
}

static void write_sequence(PerfettoHeap *heap, HeapSequence *sequence, uint32_t pid,
                           uint64_t time) {
  guint defined = sequence->told->len;
  g_autoptr(GPtrArray) changed = update_told(sequence);
  define_stacks(heap, sequence, defined);
  for (guint first = 0; first < changed->len; first += SAMPLES_PER_PACKET) {
    guint count = MIN(changed->len - first, SAMPLES_PER_PACKET);
    write_samples(heap, sequence, (Told **)changed->pdata + first, count,
                  first + count < changed->len,
                  *PERFETTO(ProcessHeapSamples, process_heap_samples, .pid = pid, .timestamp = time,
                            .heap_name = (char *)sequence->name));
  }
}

void perfetto_heap_dump(PerfettoHeap *heap, const Process *process, Point point, uint32_t pid,
                        uint64_t time) {
  if (process != heap->process) {
    g_hash_table_remove_all(heap->sequences_by_name);
    g_ptr_array_set_size(heap->sequences, 0);
    heap->process = process;
  }
  bool every_heap = filter_is_default(heap->analysis->filter);
  g_autoptr(GArray) rows =
      (every_heap ? index_bins_at : index_tally)(heap->analysis, process, point);
  FOR_EACH_ROW(row, rows) {
    bool is_used = row->counts.allocated.blocks || row->counts.live.blocks;
    if (is_used && row->bin.heap != NO_HEAP)
      g_array_append_val(sequence_of(heap, whole_heap(row->bin.heap))->rows, *row);
  }
  for (guint i = 0; i < heap->sequences->len; i++)
    write_sequence(heap, heap->sequences->pdata[i], pid, time);
}
