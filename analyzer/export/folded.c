/* Folded stacks, for flame graph tools: "main;load;grow 4096", one line for each stack. */
#include "base/text.h"
#include "code/call_texts.h"
#include "export/export.h"
#include "index/selection.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  uint64_t hash; /* First, so that a line is its own key. */
  StackId stack;
  uint64_t weight;
} Line;

/* The format has no escapes, and flamegraph.pl takes a number at the end of a name for a weight. */
static void avoid_separators(char *name) {
  g_strdelimit(name, ";", ',');
  char *space = strrchr(name, ' ');
  if (space && strspn(space + 1, "0123456789.") == strlen(space + 1)) *space = '_';
}

static char *text_of_call(const void *context, const Frame *frame, const SourceFrame *call) {
  const Export *export = context;
  g_autofree char *name = call->function && !export->full_names
                              ? text_short_function(call->function)
                              : code_call_name(frame, call);
  char *written = text_safe(name);
  avoid_separators(written);
  return written;
}

/* The lines (Line *), in order of first use. */
static GPtrArray *merge_stacks(const Export *export, const GArray *arrivals, CallTexts *texts) {
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) line_set = g_hash_table_new(g_int64_hash, g_int64_equal);
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) rows =
        index_measure(export->analysis, arrival->process, arrival->point, export->by);
    tally_rows_fold_stacks(rows);
    FOR_EACH_ROW(row, rows) {
      uint64_t weight = measure_weight(export->by, measure_amount(export->by, &row->counts));
      if (weight == 0) continue;
      Line wanted = {.hash = call_texts_hash(texts, row->bin.stack), .stack = row->bin.stack};
      Line *line = g_hash_table_lookup(line_set, &wanted);
      if (!line) {
        line = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(line_set, line);
        g_ptr_array_add(lines, line);
      }
      line->weight += weight;
    }
  }
  return lines;
}

static void format_line(GString *text, const Line *line, const Analysis *analysis,
                        CallTexts *texts) {
  Code *code = analysis->code;
  FrameId frames[STACK_CAPACITY];
  g_string_truncate(text, 0);
  for (size_t i = stack_frames(code->stacks, line->stack, frames); i-- > 0;) {
    const CallText *calls = call_texts_at(texts, frames[i]);
    for (size_t call = code_source(code, frames[i])->count; call-- > 0;) {
      if (text->len) g_string_append_c(text, ';');
      g_string_append(text, calls[call].text);
    }
  }
  if (text->len == 0) g_string_append(text, analysis_empty_stack_name(analysis));
}

static bool write_folded(const Export *export, GError **error) {
  g_autoptr(GArray) arrivals = index_arrivals(export->analysis, &export->at, error);
  if (!arrivals) return false;
  g_autoptr(CallTexts) texts = call_texts_new(export->analysis->code, text_of_call, export);
  g_autoptr(GPtrArray) lines = merge_stacks(export, arrivals, texts);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < lines->len; i++) {
    const Line *line = lines->pdata[i];
    format_line(text, line, export->analysis, texts);
    fprintf(export->output->file, "%s %" PRIu64 "\n", text->str, line->weight);
  }
  return true;
}

const ExportFormat folded_format = {
    .name = "folded",
    .viewer = "speedscope",
    .flags = EXPORT_TAKES_AT | EXPORT_TAKES_BY,
    .write = write_folded,
};
