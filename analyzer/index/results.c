/* The results of each process: saved when its replay ends, and loaded when a query needs them. */
#include "base/hash.h"
#include "index/parts.h"

#include <libdeflate.h>

typedef struct {
  Analysis *analysis;
  Process *process;
  void *result;
} Subject;

/* ---- The figures ----------------------------------------------------------------------------- */

static gboolean hash_stream(void *number G_GNUC_UNUSED, void *data, void *sum) {
  const StreamIndex *stream = data;
  uint64_t *hash = sum;
  size_t bytes = 0;
  const void *tail = stream->tail ? g_bytes_get_data(stream->tail, &bytes) : "";
  *hash = hash_step(hash_step(*hash, stream->number), stream->bytes << 1 | stream->broken);
  *hash = hash_step(*hash, libdeflate_crc32(0, tail, bytes));
  return false;
}

/* Of all that can differ between two readings of a trace that begins with the same bytes. */
static uint64_t fingerprint_of(const Process *process) {
  const Image *image = process->image;
  const Process *parent = process_forker(process);
  uint64_t facts[] = {image->end.how,
                      image->end.time,
                      image->end.cut.key,
                      image->end.cut.offset,
                      image->damaged,
                      image->moving->len,
                      parent ? parent->image->header.image_id : 0};
  uint64_t hash = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) hash = hash_step(hash, facts[i]);
  g_tree_foreach(image->streams, hash_stream, &hash);
  return hash;
}

static void archive_modules(GArray *modules, const Code *code, Archive *archive) {
  uint32_t count = archive_count(archive, modules->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(modules, i + 1);
    LoadedModule *loaded = &g_array_index(modules, LoadedModule, i);
    uint32_t id = archive->loading ? 0 : loaded->module->id;
    ARCHIVE(archive, id);
    ARCHIVE(archive, loaded->bias);
    ARCHIVE(archive, loaded->start);
    ARCHIVE(archive, loaded->end);
    if (archive_require(archive, id < code->modules->len))
      loaded->module = code->modules->pdata[id];
  }
}

static void archive_declarations(Process *process, const Analysis *analysis, Archive *archive) {
  archive_array(archive, process->categories);
  for (guint i = 0; i < process->categories->len; i++) {
    uint32_t id = g_array_index(process->categories, DeclaredCategory, i).id;
    archive_require(archive, id != NO_CATEGORY && id < analysis->categories->all->len);
  }
  archive_array(archive, process->heaps);
  for (guint i = 0; i < process->heaps->len; i++) {
    uint32_t id = g_array_index(process->heaps, uint32_t, i);
    archive_require(archive, id >= HEAP_FIRST_DECLARED && id < analysis->heaps->len);
  }
}

static void archive_figures(void *self, Archive *archive) {
  const Subject *subject = self;
  Process *process = subject->process;
  uint64_t fingerprint = fingerprint_of(process);
  ARCHIVE(archive, fingerprint);
  if (!archive_require(archive, fingerprint == fingerprint_of(process))) return;
  ARCHIVE(archive, process->figures);
  archive_modules(process->modules, subject->analysis->code, archive);
  archive_array(archive, process->allocator_data);
  archive_declarations(process, subject->analysis, archive);
  notices_archive(process->gaps, subject->analysis, archive);
  notices_archive(process->spawns, subject->analysis, archive);
  archive_array(archive, subject->result);
  archive_require(archive, ((GArray *)subject->result)->len <= process->image->scans->len);
  g_autofree char *suppressions = g_strdup(process->suppressions->str);
  archive_text(archive, &suppressions);
  g_string_assign(process->suppressions, suppressions);
}

bool results_load_figures(Analysis *analysis, Process *process) {
  Entry *entry = entry_of(analysis, process);
  entry->scans = g_array_new(false, true, sizeof(Point));
  return store_load(analysis->index->store, part_name(process, PART_FIGURES, 0), archive_figures,
                    &(Subject){analysis, process, entry->scans});
}

bool index_scan_point(const Analysis *analysis, const Process *process, unsigned number,
                      Point *point) {
  const GArray *scans = entry_of(analysis, process)->scans;
  if (number - 1 >= scans->len || !process_keeps_scan(process, number)) return false;
  *point = g_array_index(scans, Point, number - 1);
  return point->scans == number;
}

/* ---- The other parts ------------------------------------------------------------------------- */

static void archive_tally_rows(void *self, Archive *archive) {
  const Subject *subject = self;
  tally_rows_archive(subject->result, subject->analysis, archive);
}

/* A tally is saved as its bins, and then their counts. */
static void load_bins(void *self, Archive *archive) {
  const Subject *subject = self;
  const Figures *figures = &subject->process->figures;
  GArray *bins = subject->result;
  archive_shaped_array(archive, bins, bin_shape());
  archive_require(archive, bins->len == figures->bin_limit - figures->first_bin);
  for (guint i = 0; i < bins->len; i++)
    archive_require(archive, bin_is_sound(&g_array_index(bins, Bin, i), figures->first_bin + i,
                                          figures->first_bin, subject->analysis));
}

/* Makes a row of the result from each bin and its counts. */
ALWAYS_INLINE void load_counts(const Subject *subject, Archive *archive,
                               void (*set_row)(GArray *rows, guint index, const TallyRow *row)) {
  g_autoptr(GArray) bins = g_array_new(false, false, sizeof(Bin));
  load_bins(&(Subject){subject->analysis, subject->process, bins}, archive);
  guint count = archive->failed ? 0 : bins->len;
  GArray *rows = g_array_set_size(array_reserve(subject->result, count), count);
  for (guint first = 0; first < rows->len; first += ARCHIVE_GROUP_ROWS) {
    Counts counts[ARCHIVE_GROUP_ROWS];
    guint some = MIN(rows->len - first, ARCHIVE_GROUP_ROWS);
    archive_shaped_rows(archive, counts, some, counts_shape());
    for (guint i = first; i < first + some; i++)
      set_row(rows, i,
              &(TallyRow){subject->process->figures.first_bin + i, g_array_index(bins, Bin, i),
                          counts[i - first]});
  }
}

static void set_whole_row(GArray *rows, guint index, const TallyRow *row) {
  *tally_row(rows, index) = *row;
}

static void set_allocated(GArray *rows, guint index, const TallyRow *row) {
  g_array_index(rows, Allocated, index) = (Allocated){row->bin.stack, row->counts.allocated};
}

static void load_tally(void *self, Archive *archive) { load_counts(self, archive, set_whole_row); }

static void load_allocated(void *self, Archive *archive) {
  load_counts(self, archive, set_allocated);
}

static void archive_marks(void *self, Archive *archive) {
  const Subject *subject = self;
  marks_archive(subject->result, subject->analysis, archive);
}

static void archive_levels(void *self, Archive *archive) {
  const Subject *subject = self;
  levels_archive(subject->result, subject->analysis, archive);
}

static void archive_gaps(void *self, Archive *archive) {
  gaps_archive(((Subject *)self)->result, archive);
}
static void archive_series(void *self, Archive *archive) {
  span_series_archive(((Subject *)self)->result, archive);
}

static void archive_windows(void *self, Archive *archive) {
  const Subject *subject = self;
  windows_archive(subject->result, subject->process->figures.bin_limit, archive);
}

typedef struct {
  Tally *tally;
  const Live *live;
} CountedTally;

static void save_tally(void *self, Archive *archive) {
  const CountedTally *counted = ((Subject *)self)->result;
  BinId first = live_first_own_bin(counted->live);
  uint32_t count = archive_count(archive, live_bin_limit(counted->live) - first);
  archive_shaped_rows(archive, (void *)live_bin(counted->live, first), count, bin_shape());
  tally_archive(counted->tally, counted->live, archive);
}

static GArray *rows_at_highest(const Windows *windows, const Live *live) {
  g_auto(Vector) levels = {0}; /* Amount, by group. */
  size_t highest = windows_highest(windows);
  for (size_t i = 0; i <= highest; i++)
    FOR_EACH_CHANGE(change, windows, i)
      amount_add(VECTOR_AT(&levels, Amount, change->group - windows->first_group),
                 i < highest ? change->net : change->at_high);

  GArray *rows = tally_rows_new();
  for (BinId i = 0; i < levels.capacity; i++) {
    BinId id = windows->first_group + i;
    Amount level = *VECTOR_AT(&levels, Amount, i);
    if (level.blocks)
      g_array_append_val(rows, ((TallyRow){id, *live_bin(live, id), .counts.live = level}));
  }
  return rows;
}

static void save(Subject subject, PartKind kind, uint64_t number, Archiver archive, void *result) {
  bool lasts =
      is_settled(entry_of(subject.analysis, subject.process), subject.process->figures.now);
  subject.result = result;
  store_save(subject.analysis->index->store, part_name(subject.process, kind, number),
             lasts ? KEEP_IN_FILE : KEEP_FOR_NOW, archive, &subject);
}

/* The question that had the index made usually wants them next, and they are its largest part. */
static void keep_if_largest(Index *index, const Process *process, Account *account) {
  const Process *other = index->fresh.windows ? index->fresh.process : process;
  if (process->figures.bin_limit - process->figures.first_bin <
      other->figures.bin_limit - other->figures.first_bin)
    return;
  g_clear_pointer(&index->fresh.windows, windows_free);
  index->fresh.windows = account_take_windows(account);
  index->fresh.process = process;
}

void results_save(Analysis *analysis, Books *books, const ProcessState *state) {
  Subject subject = {analysis, analysis_process(analysis, state->process->upid), NULL};
  History *history = books->history;
  Entry *entry = entry_of(analysis, subject.process);
  subject.process->figures = state->figures;
  g_array_unref(subject.process->spawns);
  subject.process->spawns = g_array_ref(history->spawns);
  g_array_unref(entry->scans);
  entry->scans = g_array_ref(history->scans);

  save(subject, PART_FIGURES, 0, archive_figures, entry->scans);
  save(subject, PART_TALLY, 0, save_tally, &(CountedTally){&books->tally, state->live});
  save(subject, PART_MARKS, 0, archive_marks, history->marks);
  save(subject, PART_GAPS, 0, archive_gaps, history->gaps);
  save(subject, PART_RESIDENT, 0, archive_series, &history->resident);
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++) {
    const Account *account = &history->accounts[kind];
    if (!account->windows) continue;
    g_autoptr(GArray) peak = rows_at_highest(account->windows, state->live);
    save(subject, PART_WINDOWS, kind, archive_windows, account->windows);
    save(subject, PART_LEVELS, kind, archive_levels, account->levels);
    save(subject, PART_PEAK, kind, archive_tally_rows, peak);
  }
  keep_if_largest(analysis->index, subject.process, &history->accounts[ON_MALLOC]);
}

/* ---- Loading --------------------------------------------------------------------------------- */

typedef struct {
  void *(*make)(const Process *process);
  GDestroyNotify free;
  Archiver load;
} ResultType;

/* An empty result stands for a kind of heap that was never used. */
static void *load(Analysis *analysis, const Process *process, PartKind kind, uint64_t number,
                  ResultType type) {
  bool exists = kind < PART_WINDOWS || totals_have_any(&process->figures.totals[number]);
  for (int attempt = 0; exists && attempt < 2; attempt++) {
    if (attempt) update_repair(analysis, process);
    Subject subject = {analysis, analysis_process(analysis, process->upid), type.make(process)};
    if (store_load(analysis->index->store, part_name(process, kind, number), type.load, &subject))
      return subject.result;
    type.free(subject.result);
  }
  if (exists) analysis_warn_of_changed_trace(analysis, process);
  return type.make(process);
}

static void *make_rows(const Process *process G_GNUC_UNUSED) { return tally_rows_new(); }
static void *make_marks(const Process *process G_GNUC_UNUSED) { return marks_new(); }
static void *make_gaps(const Process *process G_GNUC_UNUSED) { return gaps_new(); }
static void *make_levels(const Process *process) { return levels_new(process); }

static void *make_windows(const Process *process) {
  return windows_new(process->figures.first_bin, process_start(process));
}

static void *make_series(const Process *process) {
  Series series = span_series_new(process);
  return g_memdup2(&series, sizeof series);
}

static void free_series(void *series) {
  series_clear(series);
  g_free(series);
}

GArray *index_bins(Analysis *analysis, const Process *process) {
  return load(analysis, process, PART_TALLY, 0,
              (ResultType){make_rows, (GDestroyNotify)g_array_unref, load_tally});
}

static void *make_allocated(const Process *process G_GNUC_UNUSED) {
  return g_array_new(false, false, sizeof(Allocated));
}

GArray *results_allocated(Analysis *analysis, const Process *process) {
  return load(analysis, process, PART_TALLY, 0,
              (ResultType){make_allocated, (GDestroyNotify)g_array_unref, load_allocated});
}

static void *make_bins(const Process *process G_GNUC_UNUSED) {
  return g_array_new(false, false, sizeof(Bin));
}

GArray *index_bare_bins(Analysis *analysis, const Process *process) {
  return load(analysis, process, PART_TALLY, 0,
              (ResultType){make_bins, (GDestroyNotify)g_array_unref, load_bins});
}

GArray *index_heap_peak(Analysis *analysis, const Process *process, HeapKind kind) {
  return load(analysis, process, PART_PEAK, kind,
              (ResultType){make_rows, (GDestroyNotify)g_array_unref, archive_tally_rows});
}

static void load_window_totals(void *self, Archive *archive) {
  windows_archive_totals(((Subject *)self)->result, archive);
}

Windows *index_bare_windows(Analysis *analysis, const Process *process, HeapKind kind) {
  return load(analysis, process, PART_WINDOWS, kind,
              (ResultType){make_windows, (GDestroyNotify)windows_free, load_window_totals});
}

Windows *results_windows(Analysis *analysis, const Process *process, HeapKind heap) {
  Index *index = analysis->index;
  if (index->fresh.windows && index->fresh.process == process && heap == ON_MALLOC)
    return g_steal_pointer(&index->fresh.windows);
  return load(analysis, process, PART_WINDOWS, heap,
              (ResultType){make_windows, (GDestroyNotify)windows_free, archive_windows});
}

Marks *index_marks(Analysis *analysis, const Process *process) {
  return load(analysis, process, PART_MARKS, 0,
              (ResultType){make_marks, (GDestroyNotify)marks_free, archive_marks});
}

Gaps *index_gaps(Analysis *analysis, const Process *process) {
  return load(analysis, process, PART_GAPS, 0,
              (ResultType){make_gaps, (GDestroyNotify)gaps_free, archive_gaps});
}

Levels *index_heap_levels(Analysis *analysis, const Process *process, HeapKind kind) {
  return load(analysis, process, PART_LEVELS, kind,
              (ResultType){make_levels, (GDestroyNotify)levels_free, archive_levels});
}

Series index_resident(Analysis *analysis, const Process *process) {
  g_autofree Series *series = load(analysis, process, PART_RESIDENT, 0,
                                   (ResultType){make_series, free_series, archive_series});
  return *series;
}
