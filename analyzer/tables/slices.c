#include "tables/slices.h"

struct Slices {
  Analysis *analysis;
  SliceVisitor visit;
  void *self;
  uint64_t count;
  GHashTable *open; /* By Utid, a GArray of Slice, outermost first. */
};

Slices *slices_new(Analysis *analysis, SliceVisitor visit, void *self) {
  Slices *slices = g_new(Slices, 1);
  *slices =
      (Slices){.analysis = analysis,
               .visit = visit,
               .self = self,
               .open = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return slices;
}

void slices_free(Slices *slices) {
  g_hash_table_unref(slices->open);
  g_free(slices);
}

static GArray *open_scopes(Slices *slices, Utid thread) {
  GArray *scopes = g_hash_table_lookup(slices->open, GUINT_TO_POINTER(thread));
  if (scopes) return scopes;
  scopes = g_array_new(FALSE, FALSE, sizeof(Slice));
  g_hash_table_insert(slices->open, GUINT_TO_POINTER(thread), scopes);
  return scopes;
}

static Slice *innermost(GArray *scopes) {
  return scopes->len ? &g_array_index(scopes, Slice, scopes->len - 1) : NULL;
}

/* FNV-1a, cut to what a double holds exactly, as Perfetto's is. Never 0. */
static uint64_t hash_name(uint64_t parent, const char *name) {
  enum { EXACT_BITS = 53 };
  uint64_t hash = parent ^ UINT64_C(0xcbf29ce484222325);
  do hash = (hash ^ (uint8_t)*name) * UINT64_C(0x100000001b3);
  while (*name++);
  return (hash & ((UINT64_C(1) << EXACT_BITS) - 1)) ?: 1;
}

static Slice begin_slice(Slices *slices, const Process *process, GArray *scopes, const Note *note) {
  const Slice *parent = innermost(scopes) ?: &(Slice){0};
  return (Slice){.id = ++slices->count,
                 .parent_id = parent->id,
                 .time = note->time,
                 .name = analysis_intern_name(slices->analysis, note->name),
                 .stack_hash = hash_name(parent->stack_hash, note->name),
                 .parent_stack_hash = parent->stack_hash,
                 .first_event = process->position + 1,
                 .last_event = process->position,
                 .thread = note->thread,
                 .stack = note->stack,
                 .depth = scopes->len,
                 .is_mark = note->kind == NOTE_MARK};
}

static void end_scope(Slices *slices, const Process *process, GArray *scopes, int64_t duration) {
  innermost(scopes)->duration = duration;
  innermost(scopes)->last_event = process->position;
  slices->visit(slices->self, process, innermost(scopes));
  g_array_set_size(scopes, scopes->len - 1);
}

static void on_note(void *state, const Process *process, const Note *note) {
  if (note->kind != NOTE_MARK && note->kind != NOTE_SCOPE_BEGIN && note->kind != NOTE_SCOPE_END)
    return;
  Slices *slices = state;
  GArray *scopes = open_scopes(slices, note->thread);
  if (note->kind == NOTE_SCOPE_END) {
    if (scopes->len) end_scope(slices, process, scopes, note->time - innermost(scopes)->time);
    return;
  }
  Slice slice = begin_slice(slices, process, scopes, note);
  if (slice.is_mark)
    slices->visit(slices->self, process, &slice);
  else
    g_array_append_val(scopes, slice);
}

static void on_end(void *state, const Process *process, G_GNUC_UNUSED const Live *live) {
  Slices *slices = state;
  for (guint i = 0; i < process->threads->len; i++) {
    void *key = GUINT_TO_POINTER(g_array_index(process->threads, Utid, i));
    GArray *scopes = g_hash_table_lookup(slices->open, key);
    while (scopes && scopes->len) end_scope(slices, process, scopes, SLICE_UNFINISHED);
    g_hash_table_remove(slices->open, key);
  }
}

Observer slices_observer(Slices *slices) {
  return (Observer){.self = slices, .note = on_note, .end = on_end};
}
