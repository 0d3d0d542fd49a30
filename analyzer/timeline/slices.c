#include "timeline/slices.h"

#include "index/index.h"

struct Slices {
  SliceVisitor visit;
  void *self;
  uint64_t count;
  GHashTable *open; /* By Utid, a GArray of Slice, outermost first. */
};

Slices *slices_new(SliceVisitor visit, void *self) {
  Slices *slices = g_new(Slices, 1);
  *slices =
      (Slices){.visit = visit,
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

static Slice begin_slice(Slices *slices, const ProcessState *state, GArray *scopes,
                         const Note *note) {
  const Slice *parent = innermost(scopes) ?: &(Slice){0};
  return (Slice){.id = ++slices->count,
                 .parent_id = parent->id,
                 .time = note->time,
                 .name = note->name,
                 .stack_hash = hash_name(parent->stack_hash, note->name),
                 .parent_stack_hash = parent->stack_hash,
                 .first_event = state->figures.now.position + 1,
                 .last_event = state->figures.now.position,
                 .thread = note->thread,
                 .stack = note->stack,
                 .depth = scopes->len,
                 .is_mark = note->kind == NOTE_MARK};
}

static void end_scope(Slices *slices, const ProcessState *state, GArray *scopes, int64_t duration) {
  innermost(scopes)->duration = duration;
  innermost(scopes)->last_event = state->figures.now.position;
  slices->visit(slices->self, state->process, innermost(scopes));
  g_array_set_size(scopes, scopes->len - 1);
}

static void on_note(void *self, const ProcessState *state, const Note *note) {
  if (note->kind != NOTE_MARK && note->kind != NOTE_SCOPE_BEGIN && note->kind != NOTE_SCOPE_END)
    return;
  Slices *slices = self;
  GArray *scopes = open_scopes(slices, note->thread);
  if (note->kind == NOTE_SCOPE_END) {
    if (scopes->len) end_scope(slices, state, scopes, note->time - innermost(scopes)->time);
    return;
  }
  Slice slice = begin_slice(slices, state, scopes, note);
  if (slice.is_mark)
    slices->visit(slices->self, state->process, &slice);
  else
    g_array_append_val(scopes, slice);
}

static void on_end(void *self, const ProcessState *state) {
  Slices *slices = self;
  for (guint i = 0; i < state->threads->len; i++) {
    void *key = GUINT_TO_POINTER(g_array_index(state->threads, ThreadState, i).utid);
    GArray *scopes = g_hash_table_lookup(slices->open, key);
    while (scopes && scopes->len) end_scope(slices, state, scopes, SLICE_UNFINISHED);
    g_hash_table_remove(slices->open, key);
  }
}

static Observer on_begin(void *self, G_GNUC_UNUSED const ProcessState *state) {
  return (Observer){self, .note = on_note};
}

bool process_has_slices(Analysis *analysis, const Process *process) {
  g_autoptr(Marks) marks = index_marks(analysis, process);
  return marks->count || process->figures.traits & HAS_SCOPES;
}

Walker slices_walker(Slices *slices) {
  return (Walker){slices, on_begin, on_end, process_has_slices};
}
