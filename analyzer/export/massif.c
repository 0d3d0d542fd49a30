/* One process's heap over time, as valgrind's massif writes it. */
#include "export/export.h"
#include "export/massif_tree.h"
#include "index/selection.h"

#include <inttypes.h>

enum { SAMPLES = 100, DETAILED_EVERY = 10 };

/* What massif calls a snapshot. */
typedef struct {
  uint64_t clock, bytes;
  Point point; /* In a timed run, only the time is known, but for the peak and the end. */
  enum { SAMPLE_PLAIN, SAMPLE_PEAK, SAMPLE_END } kind;
} Sample;

typedef struct {
  Analysis *analysis;
  const Process *process;
  Totals totals;
  /* Times are only exact to some milliseconds, so a run shorter than a second is measured in bytes
   * allocated and freed, as with massif's --time-unit=B. */
  bool timed;
  GArray *samples; /* Sample, in order. */
} Massif;

static void add_sample(Massif *massif, Sample sample) {
  if (massif->timed)
    sample.clock = (sample.point.time - process_start(massif->process).time) / NS_PER_MS;
  g_array_append_val(massif->samples, sample);
}

/* ---- By time --------------------------------------------------------------------------------- */

/* Each interval is a whole number of the series' spans, so its last reading is known exactly. */
static void sample_by_time(Massif *massif) {
  const Process *process = massif->process;
  g_autoptr(Levels) levels = index_levels(massif->analysis, process);
  const Series *series = &levels_at(levels, TOTAL_LEVEL)->series;
  uint64_t interval = (process_duration(process) / SAMPLES / series->span + 1) * series->span;
  Peak peak = massif->totals.peak;
  bool peak_is_due = peak.amount.bytes > 0;
  Reading last = {0};
  guint next = 0;
  for (uint64_t time = series->origin + interval - 1;; time += interval) {
    if (peak_is_due && peak.point.time <= time) {
      add_sample(massif, (Sample){0, peak.amount.bytes, peak.point, SAMPLE_PEAK});
      peak_is_due = false;
    }
    if (time >= process->figures.now.time) return;
    last.time = time;
    while (next < series->rows->len && g_array_index(series->rows, Span, next).last.time <= time)
      last = g_array_index(series->rows, Span, next++).last;
    add_sample(massif, (Sample){.bytes = last.value, .point.time = last.time});
  }
}

/* ---- By bytes allocated and freed ------------------------------------------------------------ */

typedef struct {
  Massif *massif;
  uint64_t moved, live; /* Bytes. */
  uint64_t interval, due;
} ByteClock;

static void tick(ByteClock *clock, Point now, uint64_t bytes) {
  Peak peak = clock->massif->totals.peak;
  clock->moved += bytes;
  if (now.position == peak.point.position) {
    add_sample(clock->massif, (Sample){clock->moved, clock->live, peak.point, SAMPLE_PEAK});
  } else if (clock->moved >= clock->due) {
    clock->due = (clock->moved / clock->interval + 1) * clock->interval;
    add_sample(clock->massif, (Sample){clock->moved, clock->live, now, SAMPLE_PLAIN});
  }
}

static void on_allocate(void *self, const ProcessState *state, const Block *block,
                        G_GNUC_UNUSED LabelId label) {
  uint64_t bytes = block_amount(state->process, block).bytes;
  ((ByteClock *)self)->live += bytes;
  tick(self, state->figures.now, block->flags & BLOCK_REMAINDER ? 0 : bytes);
}

static void on_release(void *self, const ProcessState *state, const Block *block,
                       const Release *release) {
  uint64_t bytes = block_amount(state->process, block).bytes;
  ((ByteClock *)self)->live -= bytes;
  if (release->kind != RELEASE_SPLIT) tick(self, state->figures.now, bytes); /* Else more comes. */
}

/* The index has no such clock, but the run is short. Returns the clock at the end. */
static uint64_t sample_by_bytes(Massif *massif) {
  uint64_t interval =
      (2 * massif->totals.allocated.bytes - massif->totals.live.bytes) / SAMPLES + 1;
  ByteClock clock = {massif, .interval = interval, .due = interval};
  index_seek(massif->analysis, massif->process, process_start(massif->process));
  index_play(massif->analysis, massif->process->figures.now,
             &(Observer){&clock, .filtered = true, on_allocate, on_release}, 1);
  return clock.moved;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static void write_figures(FILE *file, guint number, const Sample *sample, const char *tree) {
  fprintf(file,
          "#-----------\nsnapshot=%u\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRIu64
          "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
          number, sample->clock, sample->bytes, tree);
}

static void write_detailed(const Massif *massif, FILE *file, MassifTree *tree, guint number) {
  Analysis *analysis = massif->analysis;
  Sample sample = g_array_index(massif->samples, Sample, number);
  Moment time = {MOMENT_TIME, .value = analysis_elapsed(analysis, sample.point.time)};
  if (massif->timed && sample.kind == SAMPLE_PLAIN)
    index_locate(analysis, massif->process, &time, &sample.point);
  g_autoptr(GArray) rows = index_live(analysis, massif->process, sample.point);
  tally_rows_fold_stacks(rows);
  sample.bytes = tally_rows_sum(rows).live.bytes;
  write_figures(file, number, &sample, sample.kind == SAMPLE_PEAK ? "peak" : "detailed");
  massif_tree_write(tree, rows);
}

static void write_samples(const Massif *massif, FILE *file) {
  g_autoptr(MassifTree) tree = massif_tree_new(file, massif->analysis->code);
  for (guint i = 0; i < massif->samples->len; i++) {
    const Sample *sample = &g_array_index(massif->samples, Sample, i);
    if (sample->kind != SAMPLE_PLAIN ||
        (i > 0 && i % DETAILED_EVERY == 0 &&
         sample->point.time >= process_detail_start(massif->process).time))
      write_detailed(massif, file, tree, i);
    else
      write_figures(file, i, sample, "empty");
  }
}

static void write_line(FILE *file, const char *key, const char *text) {
  g_autofree char *safe = massif_text(text);
  fprintf(file, "%s: %s\n", key, safe);
}

static void write_header(const Massif *massif, FILE *file) {
  g_autofree char *blocks = filter_describe(massif->analysis->filter);
  write_line(file, "desc", blocks);
  g_auto(GStrv) warnings = analysis_warnings(massif->analysis);
  for (char **warning = warnings; *warning; warning++) write_line(file, "desc", *warning);
  write_line(file, "cmd", massif->process->command);
  write_line(file, "time_unit", massif->timed ? "ms" : "B");
}

static const Process *choose_process(Analysis *analysis) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  const Process *largest = processes->pdata[0];
  if (processes->len > 1)
    warnings_add(
        analysis->warnings,
        "A massif file holds one process: this is %s, the largest of %u. --pid picks another.",
        process_title(largest).text, processes->len);
  return largest;
}

static bool write_massif(const Export *export, G_GNUC_UNUSED GError **error) {
  const Process *process = choose_process(export->analysis);
  g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
  Massif massif = {export->analysis, process, index_totals(export->analysis, process),
                   process_duration(process) >= NS_PER_SECOND || process_is_folded(process),
                   samples};
  Sample end = {.point = process->figures.now, .kind = SAMPLE_END};
  add_sample(&massif, (Sample){.point = process_start(process)});
  if (massif.timed)
    sample_by_time(&massif);
  else
    end.clock = sample_by_bytes(&massif);
  add_sample(&massif, end);
  write_header(&massif, export->output->file);
  write_samples(&massif, export->output->file);
  return true;
}

const ExportFormat massif_format = {.name = "massif", .viewer = "ms_print", .write = write_massif};
