/* A heap profile for pprof, with the sample types that Go's own heap profiles have. */
#include "analysis/classifier.h"
#include "export/export.h"
#include "export/pprof_writer.h"
#include "index/selection.h"

#include <inttypes.h>

static Pprof__ValueType value_type(PprofWriter *writer, const char *type, const char *unit) {
  int64_t type_text = pprof_text(writer, type);
  return *PPROF(ValueType, value_type, .type = type_text, .unit = pprof_text(writer, unit));
}

static void write_sample_type(PprofWriter *writer, const char *name, const char *unit) {
  Pprof__ValueType type = value_type(writer, name, unit), *types = &type;
  pprof_write(writer, PPROF(Profile, profile, .n_sample_type = 1, .sample_type = &types));
}

/* pprof names a profile after its first mapping. */
static void write_main_mapping(PprofWriter *writer, const Process *process) {
  for (guint i = 0; i < process->modules->len; i++) {
    const Module *module = g_array_index(process->modules, LoadedModule, i).module;
    if (g_str_equal(module->identity.path, process->image->header.executable))
      pprof_mapping(writer, module);
  }
}

static void write_header(PprofWriter *writer, const Process *largest) {
  write_sample_type(writer, "alloc_objects", "count");
  write_sample_type(writer, "alloc_space", "bytes");
  write_sample_type(writer, "inuse_objects", "count");
  write_sample_type(writer, "inuse_space", "bytes");
  const ImageHeader *header = &largest->image->header;
  Pprof__ValueType period = value_type(writer, "space", "bytes");
  pprof_write(writer, PPROF(Profile, profile, .time_nanos = header->start_wall_time,
                            .duration_nanos = process_duration(largest), .period_type = &period,
                            .period = MAX(header->sample_interval, 1)));
  write_main_mapping(writer, largest);
}

static void write_warnings(PprofWriter *writer, Analysis *analysis) {
  g_auto(GStrv) warnings = analysis_warnings(analysis);
  for (char **warning = warnings; *warning; warning++) {
    int64_t text = pprof_text(writer, *warning);
    pprof_write(writer, PPROF(Profile, profile, .n_comment = 1, .comment = &text));
  }
}

static Pprof__Label label(PprofWriter *writer, const char *key, const char *value) {
  int64_t key_text = pprof_text(writer, key);
  return *PPROF(Label, label, .key = key_text, .str = pprof_text(writer, value));
}

/* As text, since pprof would add up and bucket a numeric label. */
static Pprof__Label id_label(PprofWriter *writer, const char *key, uint32_t id) {
  ShortText number;
  snprintf(number.text, sizeof number.text, "%" PRIu32, id);
  return label(writer, key, number.text);
}

enum { LABEL_CATEGORY, LABEL_PROCESS, LABEL_PID, LABEL_THREAD, LABEL_TID, LABELS };

typedef struct {
  CategoryId category; /* Those that they were made for. */
  Utid thread;
  Pprof__Label labels[LABELS];
} Labels;

static void update_labels(PprofWriter *writer, Analysis *analysis, const Bin *bin,
                          Labels *current) {
  Pprof__Label *labels = current->labels;
  CategoryId category = category_of(analysis, bin);
  if (category != current->category)
    labels[LABEL_CATEGORY] =
        label(writer, "category", category_at(analysis->categories, category)->path);
  if (bin->thread != current->thread) {
    const Thread *thread = analysis_thread(analysis, bin->thread);
    const Process *process = analysis_process(analysis, thread->upid);
    labels[LABEL_PROCESS] = label(writer, "process", process->name);
    labels[LABEL_PID] = id_label(writer, "pid", process->pid);
    labels[LABEL_THREAD] = label(writer, "thread", *thread->name ? thread->name : "unnamed");
    labels[LABEL_TID] = id_label(writer, "tid", thread->tid);
  }
  current->category = category;
  current->thread = bin->thread;
}

static void write_sample(PprofWriter *writer, const Stacks *stacks, const TallyRow *row,
                         Labels *labels) {
  uint64_t locations[STACK_CAPACITY];
  size_t depth = 0;
  FOR_EACH_FRAME(frame, stacks, row->bin.stack) locations[depth++] = pprof_location(writer, frame);
  /* pprof leaves a sample with no stack out of its graphs. */
  if (depth == 0) locations[depth++] = pprof_location(writer, FRAME_UNKNOWN_CODE);

  Pprof__Label *pointers[LABELS];
  for (size_t i = 0; i < LABELS; i++) pointers[i] = &labels->labels[i];
  Amount allocated = row->counts.allocated, live = row->counts.live;
  int64_t values[] = {allocated.blocks, allocated.bytes, live.blocks, live.bytes};
  Pprof__Sample *sample =
      PPROF(Sample, sample, .n_location_id = depth, .location_id = locations,
            .n_value = G_N_ELEMENTS(values), .value = values, .n_label = LABELS, .label = pointers);
  pprof_write(writer, PPROF(Profile, profile, .n_sample = 1, .sample = &sample));
}

static bool write_pprof(const Export *export, GError **error) {
  Analysis *analysis = export->analysis;
  g_autoptr(GArray) arrivals = index_arrivals(analysis, &export->at, error);
  if (!arrivals) return false;
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  PprofWriter *writer = pprof_writer_new(export->output->file, analysis->code);
  write_header(writer, processes->pdata[0]);
  Labels labels = {0};
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) rows = index_tally(analysis, arrival->process, arrival->point);
    FOR_EACH_ROW(row, rows) {
      update_labels(writer, analysis, &row->bin, &labels);
      write_sample(writer, analysis->code->stacks, row, &labels);
    }
  }
  write_warnings(writer, analysis);
  pprof_writer_finish(writer);
  return true;
}

const ExportFormat pprof_format = {
    .name = "pprof",
    .viewer = "go tool pprof -top",
    .flags = EXPORT_BINARY | EXPORT_TAKES_AT,
    .write = write_pprof,
};
