#include "html/long_scopes.h"

#include "base/order.h"
#include "index/seek.h"
#include "timeline/slices.h"

typedef struct {
  Analysis *analysis;
  GArray *kept; /* Slice */
  size_t limit;
  int64_t shortest; /* No shorter scope can be among the longest any more. */
  uint64_t seen;
} LongScopes;

static int compare_lengths(const void *left, const void *right) {
  const Slice *a = left, *b = right;
  if (a->duration != b->duration) return a->duration > b->duration ? -1 : 1;
  return ORDER_OF(a->id, b->id);
}

static void keep_longest(LongScopes *scopes) {
  g_array_sort(scopes->kept, compare_lengths);
  if (scopes->kept->len <= scopes->limit) return;
  scopes->shortest = g_array_index(scopes->kept, Slice, scopes->limit).duration;
  g_array_set_size(scopes->kept, scopes->limit);
}

static void add_scope(void *self, const Process *process, const Slice *slice) {
  LongScopes *scopes = self;
  if (slice->is_mark) return;
  Slice scope = *slice;
  if (scope.duration == SLICE_UNFINISHED)
    scope.duration = (int64_t)(process->figures.now.time - scope.time);
  scopes->seen++;
  if (scope.duration < scopes->shortest) return;
  g_array_append_val(scopes->kept, scope);
  if (scopes->kept->len >= 2 * scopes->limit) keep_longest(scopes);
}

static void archive_scopes(void *self, Archive *archive) {
  LongScopes *scopes = self;
  ARCHIVE(archive, scopes->seen);
  uint32_t count = archive_count(archive, scopes->kept->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(scopes->kept, i + 1);
    Slice *scope = &g_array_index(scopes->kept, Slice, i);
    ARCHIVE(archive, scope->time);
    ARCHIVE(archive, scope->duration);
    ARCHIVE(archive, scope->depth);
    ARCHIVE(archive, scope->thread);
    analysis_archive_name(scopes->analysis, archive, &scope->name);
    archive_require(archive, scope->thread && scope->thread < scopes->analysis->threads->len);
  }
}

static void find_scopes(LongScopes *scopes, const Process *process) {
  Analysis *analysis = scopes->analysis;
  Memo memo = {"scopes", scopes->limit, process->figures.now};
  if (process_is_folded(process))
    analysis_warn_of_fold(analysis, process, "its scopes of that time are left out");
  if (index_recall(analysis, process, memo, archive_scopes, scopes)) return;
  g_array_set_size(scopes->kept, 0);
  scopes->seen = 0;
  g_autoptr(Slices) slices = slices_new(add_scope, scopes);
  Walker walker = slices_walker(slices);
  const ProcessState *state = index_seek(analysis, process, process_detail_start(process));
  Observer observer = walker.begin(walker.self, state);
  index_play(analysis, process->figures.now, &observer, 1);
  walker.end(observer.self, state);
  keep_longest(scopes);
  index_remember(analysis, process, memo, archive_scopes, scopes);
}

static void write_scope(const Slice *scope, const Analysis *analysis, JsonOut *out) {
  const Thread *thread = analysis_thread(analysis, scope->thread);
  json_out_object(out, NULL);
  json_out_string(out, "name", scope->name);
  json_out_unsigned(out, "time", analysis_elapsed(analysis, scope->time));
  json_out_signed(out, "duration", scope->duration);
  json_out_unsigned(out, "depth", scope->depth);
  json_out_unsigned(out, "tid", thread->tid);
  json_out_string(out, "thread", thread->name);
  json_out_close(out);
}

void long_scopes_write(Analysis *analysis, const Process *process, size_t limit, JsonOut *out) {
  g_autoptr(GArray) kept = g_array_new(false, true, sizeof(Slice));
  LongScopes scopes = {analysis, kept, .limit = limit};
  if (process->figures.traits & HAS_SCOPES) find_scopes(&scopes, process);
  json_out_array(out, "scopes");
  for (guint i = 0; i < kept->len; i++) write_scope(&g_array_index(kept, Slice, i), analysis, out);
  json_out_close(out);
  json_out_unsigned(out, "omitted_scopes", scopes.seen - kept->len);
}
