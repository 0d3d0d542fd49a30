/* One process's heap over time, as valgrind's massif writes it. */
#include "export/export.h"
#include "export/massif_tree.h"
#include "replay/replay.h"

#include <inttypes.h>

enum { SNAPSHOTS = 100, DETAILED_EVERY = 10, NS_PER_MS = 1000000 };

typedef struct {
  FILE *file;
  MassifTree *tree;
  const Process *process;
  /* Times are only exact to some milliseconds, so a run shorter than a second is measured in bytes
   * allocated and freed, as with massif's --time-unit=B. */
  bool timed;
  uint64_t moved_bytes;
  uint64_t interval, due;
  uint64_t peak_position;
  unsigned snapshots;
  Vector live_bytes; /* uint64_t by StackId */
} Massif;

static uint64_t clock_at(const Massif *massif, uint64_t time) {
  uint64_t start = massif->process->image->header.start_time;
  return massif->timed ? (MAX(time, start) - start) / NS_PER_MS : massif->moved_bytes;
}

/* `tree` is "empty", "detailed" or "peak". */
static void write_snapshot(Massif *massif, uint64_t clock, uint64_t bytes, const char *tree) {
  fprintf(massif->file,
          "#-----------\nsnapshot=%u\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRIu64
          "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
          massif->snapshots++, clock, bytes, tree);
  if (!g_str_equal(tree, "empty")) massif_tree_write(massif->tree, &massif->live_bytes);
}

static void write_present(Massif *massif, const char *tree) {
  const Process *process = massif->process;
  write_snapshot(massif, clock_at(massif, process->time), process->totals.live.bytes, tree);
}

/* Writes the present state if the next snapshot is due by `time`. */
static void advance(Massif *massif, uint64_t time) {
  uint64_t clock = clock_at(massif, time);
  if (clock < massif->due) return;
  massif->due = (clock / massif->interval + 1) * massif->interval;
  write_present(massif, massif->snapshots % DETAILED_EVERY ? "empty" : "detailed");
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  Massif *massif = state;
  if (process != massif->process) return;
  uint64_t bytes = block_amount(process, block).bytes;
  *VECTOR_AT(&massif->live_bytes, uint64_t, block->stack) += bytes;
  if (!(block->flags & BLOCK_REMAINDER)) massif->moved_bytes += bytes;
  if (process->position == massif->peak_position)
    write_present(massif, "peak");
  else if (!massif->timed)
    advance(massif, process->time);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  Massif *massif = state;
  if (process != massif->process) return;
  uint64_t bytes = block_amount(process, block).bytes;
  *VECTOR_AT(&massif->live_bytes, uint64_t, block->stack) -= bytes;
  if (release->kind == RELEASE_SPLIT) return; /* What is left of it comes next. */
  massif->moved_bytes += bytes;
  if (!massif->timed) advance(massif, process->time);
}

static void on_note(void *state, const Process *process, const Note *note) {
  Massif *massif = state;
  if (process == massif->process && note->kind == NOTE_TIME) advance(massif, note->time);
}

static void write_line(FILE *file, const char *key, const char *text) {
  g_autofree char *safe = massif_text(text);
  fprintf(file, "%s: %s\n", key, safe);
}

static void write_header(const Massif *massif, Analysis *analysis) {
  g_autofree char *blocks = filter_describe(analysis->filter);
  write_line(massif->file, "desc", blocks);
  g_auto(GStrv) warnings = analysis_warnings(analysis);
  for (char **warning = warnings; *warning; warning++) write_line(massif->file, "desc", *warning);
  write_line(massif->file, "cmd", massif->process->command);
  write_line(massif->file, "time_unit", massif->timed ? "ms" : "B");
}

static const Process *choose_process(Analysis *analysis) {
  replay_once(analysis);
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  const Process *largest = processes->pdata[0];
  if (processes->len > 1)
    warnings_add(
        analysis->warnings,
        "A massif file holds one process: this is %s, the largest of %u. --pid picks another.",
        process_title(largest).text, processes->len);
  return largest;
}

/* From the figures of an earlier replay. */
static void plan_snapshots(Massif *massif) {
  const Process *process = massif->process;
  massif->timed = process->time >= process->image->header.start_time + NS_PER_SECOND;
  uint64_t length = massif->timed
                        ? clock_at(massif, process->time)
                        : 2 * process->totals.allocated.bytes - process->totals.live.bytes;
  massif->due = massif->interval = length / SNAPSHOTS + 1;
  massif->peak_position = process->totals.peak_position;
}

static bool write_massif(const Export *export, GError **error) {
  Analysis *analysis = export->analysis;
  g_autoptr(MassifTree) tree = massif_tree_new(export->output->file, analysis->code);
  Massif massif = {.file = export->output->file, .tree = tree, .process = choose_process(analysis)};
  plan_snapshots(&massif);
  write_header(&massif, analysis);
  write_snapshot(&massif, 0, 0, "empty");
  Observer observer = {
      .self = &massif, .allocate = on_allocate, .release = on_release, .note = on_note};
  bool replayed = replay(analysis, &observer, 1, error);
  write_present(&massif, "detailed");
  vector_clear(&massif.live_bytes);
  return replayed;
}

const ExportFormat massif_format = {.name = "massif", .viewer = "ms_print", .write = write_massif};
