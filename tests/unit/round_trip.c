/* Random events go through the format's writer and the real reader, whole and damaged. */
#include "harness/trace_builder.h"
#include "index/index.h"
#include "replay/walk.h"

enum { MAX_DEPTH = 6 };

typedef struct {
  uint64_t address, size;
  uint32_t tid;
  uint32_t depth; /* 0 for a free. */
  uint32_t frames[MAX_DEPTH];
} Happening;

enum { PID = 100 };

/* Near the last one, far away, not aligned, or anywhere at all. */
static uint64_t random_address(GRand *random, uint64_t serial) {
  uint64_t low = (serial + 1) * 32;
  switch (g_rand_int_range(random, 0, 8)) {
  case 0: return low + 1;
  case 1: return low | (uint64_t)g_rand_int(random) << 32;
  case 2: return low + UINT64_C(0x7f0000000000);
  default: return low;
  }
}

static Happening random_allocation(GRand *random, Trace *trace, uint64_t address) {
  Happening event = {.address = address, .depth = g_rand_int_range(random, 1, MAX_DEPTH + 1)};
  event.size = (uint64_t)g_rand_int(random) << 12 >> g_rand_int_range(random, 0, 46);
  for (uint32_t i = 0; i < event.depth; i++) event.frames[i] = g_rand_int_range(random, 0, 3);
  trace_stack(trace, event.frames, event.depth);
  trace_allocate(trace, event.address, event.size);
  return event;
}

/* Freed addresses come back, often on another thread, so a wrong merge shows. */
static GArray *write_random_events(Trace *trace, uint32_t seed, int threads, unsigned count) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  GArray *events = g_array_new(FALSE, FALSE, sizeof(Happening));
  g_autoptr(GArray) live = g_array_new(FALSE, FALSE, sizeof(Happening));
  uint64_t reusable = 0;
  unsigned thread = 0;
  while (events->len < count) {
    if (g_rand_int_range(random, 0, 1 + (int)(seed % 20)) == 0)
      trace_thread(trace, thread = g_rand_int_range(random, 0, threads));
    Happening event;
    if (live->len > 0 && g_rand_int_range(random, 0, 5) < 2) {
      guint index = g_rand_int_range(random, 0, (int)live->len);
      const Happening *freed = &g_array_index(live, Happening, index);
      event = (Happening){.address = freed->address, .size = freed->size};
      g_array_remove_index_fast(live, index);
      trace_free(trace, reusable = event.address);
    } else {
      event = random_allocation(random, trace, reusable ?: random_address(random, events->len));
      reusable = 0;
      g_array_append_val(live, event);
    }
    event.tid = PID + thread;
    g_array_append_val(events, event);
  }
  return events;
}

typedef struct {
  Analysis *analysis;
  const GArray *expected;
  guint seen;
} Comparison;

static void compare_next(Comparison *comparison, Happening event, Utid thread) {
  event.tid = analysis_thread(comparison->analysis, thread)->tid;
  /* Criterion's assertions are too slow to make for each event. */
  if (comparison->seen >= comparison->expected->len ||
      memcmp(&event, &g_array_index(comparison->expected, Happening, comparison->seen),
             sizeof event) != 0)
    cr_assert_fail("event %u is not the one that was written", comparison->seen);
  comparison->seen++;
}

static void on_allocate(void *self, const ProcessState *state, const Block *block,
                        LabelId label G_GNUC_UNUSED) {
  const Code *code = state->analysis->code;
  const Bin *bin = state_bin(state, block);
  FrameId frames[STACK_CAPACITY];
  Happening event = {.address = block->address, .size = block->size};
  event.depth = stack_frames(code->stacks, bin->stack, frames);
  for (uint32_t i = 0; i < MIN(event.depth, MAX_DEPTH); i++)
    event.frames[i] = code_frame(code, frames[event.depth - 1 - i])->offset;
  compare_next(self, event, bin->thread);
}

static void on_release(void *self, const ProcessState *state G_GNUC_UNUSED, const Block *block,
                       const Release *release) {
  compare_next(self, (Happening){.address = block->address, .size = block->size}, release->thread);
}

static Observer give_observer(void *observer, const ProcessState *state G_GNUC_UNUSED) {
  return *(Observer *)observer;
}

static void observe(Analysis *analysis, Observer observer) {
  index_update(analysis, NULL);
  walk_recording(analysis, &(Walker){&observer, .begin = give_observer}, 1);
}

/* Asserts that what can be read is a prefix of `expected`, and is all of it unless the analysis
 * says otherwise. Returns its length. */
static guint read_prefix(const char *path, const GArray *expected) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Analysis) analysis = index_open(ARGS(path), NULL, &error);
  if (!analysis) return 0;
  Comparison comparison = {.analysis = analysis, .expected = expected};
  observe(analysis, (Observer){&comparison, .allocate = on_allocate, .release = on_release});
  g_auto(GStrv) warnings = analysis_warnings(analysis);
  if (comparison.seen < expected->len) cr_assert(analysis->incomplete && warnings[0]);
  return comparison.seen;
}

Test(round_trip, events_come_back_in_order) {
  static const int thread_counts[] = {1, 2, 3, 17, 1000};
  for (uint32_t seed = 0; seed < 40; seed++) {
    Trace *trace = trace_begin((TraceHeader){.pid = PID, .chunk_bytes = seed % 3 * 100});
    int threads = thread_counts[seed % G_N_ELEMENTS(thread_counts)];
    g_autoptr(GArray) events = write_random_events(trace, seed, threads, 20000);
    cr_assert_eq(read_prefix(trace_end(trace), events), events->len, "seed %u", seed);
  }
}

typedef struct {
  GArray *events;
  char *bytes;
  size_t size;
} Sample;

static Sample sample_with_threads(int threads) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID, .chunk_bytes = 150});
  Sample sample = {.events = write_random_events(trace, 1, threads, 200)};
  sample.bytes = read_file(trace_end(trace), &sample.size);
  return sample;
}

Test(round_trip, a_cut_file_gives_a_prefix) {
  Sample sample = sample_with_threads(1);
  guint longest = 0;
  for (size_t size = 0; size <= sample.size; size++) {
    write_bytes("cut.lz4", sample.bytes, size);
    guint length = read_prefix("cut.lz4", sample.events);
    cr_assert_geq(length, longest, "%zu bytes gave less than one fewer did", size);
    longest = length;
  }
  cr_assert_eq(longest, sample.events->len);
  g_array_unref(sample.events);
}

static void count_allocation(void *count, const ProcessState *state G_GNUC_UNUSED,
                             const Block *block G_GNUC_UNUSED, LabelId label G_GNUC_UNUSED) {
  ++*(unsigned *)count;
}

Test(round_trip, a_flipped_byte_never_passes_for_whole_or_invents_events) {
  Sample sample = sample_with_threads(3);
  unsigned allocations = 0;
  for (guint i = 0; i < sample.events->len; i++)
    allocations += g_array_index(sample.events, Happening, i).depth > 0;
  for (size_t at = 0; at < sample.size; at++) {
    sample.bytes[at] ^= 0x10;
    write_bytes("flipped.lz4", sample.bytes, sample.size);
    sample.bytes[at] ^= 0x10;
    g_autoptr(Analysis) analysis = index_open(ARGS("flipped.lz4"), NULL, NULL);
    if (!analysis) continue;
    unsigned seen = 0;
    observe(analysis, (Observer){&seen, .allocate = count_allocation});
    const uint64_t *stats = analysis_process(analysis, 1)->figures.stats;
    cr_assert(seen == allocations || (seen < allocations && analysis->incomplete), "byte %zu", at);
    cr_assert_eq(stats[STAT_OVERLAPS] + stats[STAT_UNMATCHED_FREES], 0, "byte %zu", at);
  }
  g_array_unref(sample.events);
}
