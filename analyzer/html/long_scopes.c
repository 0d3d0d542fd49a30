#include "html/long_scopes.h"

#include "base/order.h"

void long_scopes_init(LongScopes *scopes, size_t limit) {
  *scopes = (LongScopes){.kept = g_array_new(false, false, sizeof(Slice)), .limit = limit};
}

void long_scopes_clear(LongScopes *scopes) { g_array_unref(scopes->kept); }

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

void long_scopes_add(LongScopes *scopes, const Process *process, const Slice *slice) {
  if (slice->is_mark) return;
  Slice scope = *slice;
  if (scope.duration == SLICE_UNFINISHED) scope.duration = (int64_t)(process->time - scope.time);
  scopes->seen++;
  if (scope.duration < scopes->shortest) return;
  g_array_append_val(scopes->kept, scope);
  if (scopes->kept->len >= 2 * scopes->limit) keep_longest(scopes);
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

void long_scopes_write(LongScopes *scopes, const Analysis *analysis, JsonOut *out) {
  keep_longest(scopes);
  json_out_array(out, "scopes");
  for (guint i = 0; i < scopes->kept->len; i++)
    write_scope(&g_array_index(scopes->kept, Slice, i), analysis, out);
  json_out_close(out);
  json_out_unsigned(out, "omitted_scopes", scopes->seen - scopes->kept->len);
}
