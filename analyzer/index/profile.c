#include "index/profile.h"

#include "analysis/classifier.h"
#include "base/hash.h"

typedef struct {
  Analysis *analysis;
  ProfileDetail detail;
  Vector latest_row; /* ProfileRow * by StackId. Most stacks have one row, found with no hashing. */
  GPtrArray *rows;
} Profiler;

typedef struct {
  Profiler *profiler;
  GHashTable *row_set;
  GPtrArray *rows;
  bool reached;
} ProcessProfile;

static guint hash_key(const void *pointer) {
  const ProfileKey *key = pointer;
  return (guint)hash_step(hash_step(key->stack, (uint64_t)key->thread << 32), key->category);
}

static gboolean equal_keys(const void *left, const void *right) {
  const ProfileKey *a = left, *b = right;
  return a->upid == b->upid && a->stack == b->stack && a->thread == b->thread &&
         a->category == b->category;
}

static ProfileRow *find_or_add_row(ProcessProfile *profile, const ProfileKey *key) {
  ProfileRow *row = g_hash_table_lookup(profile->row_set, key);
  if (row) return row;
  row = g_new0(ProfileRow, 1);
  row->key = *key;
  g_hash_table_add(profile->row_set, row);
  g_ptr_array_add(profile->rows, row);
  return row;
}

static SiteTotals *totals_of(ProcessProfile *profile, const Process *process, const Block *block) {
  Profiler *profiler = profile->profiler;
  ProfileKey key = {.upid = process->upid,
                    .stack = block->stack,
                    .thread = profiler->detail == PROFILE_BY_THREAD ? block->thread : 0,
                    .category = categories_of(profiler->analysis, block)};
  ProfileRow **latest = VECTOR_AT(&profiler->latest_row, ProfileRow *, block->stack);
  if (!*latest || !equal_keys(*latest, &key)) *latest = find_or_add_row(profile, &key);
  return &(*latest)->totals;
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  ProcessProfile *profile = state;
  if (!profile->reached) site_totals_allocate(totals_of(profile, process, block), process, block);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  ProcessProfile *profile = state;
  if (profile->reached) return;
  site_totals_release(totals_of(profile, process, block), process, block, release);
}

static void on_moment(void *state, const Process *process, G_GNUC_UNUSED const Live *live,
                      G_GNUC_UNUSED size_t index) {
  ProcessProfile *profile = state;
  profile->reached = true;
  for (guint i = 0; i < profile->rows->len; i++)
    site_totals_settle(&((ProfileRow *)profile->rows->pdata[i])->totals, process);
}

static void *on_begin(void *self, G_GNUC_UNUSED const Process *process,
                      G_GNUC_UNUSED const Live *live) {
  ProcessProfile *profile = g_new(ProcessProfile, 1);
  *profile = (ProcessProfile){.profiler = self,
                              .row_set = g_hash_table_new(hash_key, equal_keys),
                              .rows = g_ptr_array_new()};
  return profile;
}

static void on_end(void *state, G_GNUC_UNUSED const Process *process,
                   G_GNUC_UNUSED const Live *live) {
  ProcessProfile *profile = state;
  for (guint i = 0; i < profile->rows->len; i++) {
    ProfileRow *row = profile->rows->pdata[i];
    *VECTOR_AT(&profile->profiler->latest_row, ProfileRow *, row->key.stack) = NULL;
    if (profile->reached)
      g_ptr_array_add(profile->profiler->rows, row);
    else
      g_free(row);
  }
  g_ptr_array_unref(profile->rows);
  g_hash_table_unref(profile->row_set);
  g_free(profile);
}

GPtrArray *profile_at(Analysis *analysis, Moment at, ProfileDetail detail, GError **error) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
  Profiler profiler = {.analysis = analysis, .detail = detail, .rows = rows};
  Observer observer = {.self = &profiler,
                       .begin = on_begin,
                       .end = on_end,
                       .allocate = on_allocate,
                       .release = on_release,
                       .moments = &at,
                       .moment_count = 1,
                       .moment = on_moment};
  bool reached = replay(analysis, &observer, 1, error);
  vector_clear(&profiler.latest_row);
  return reached ? g_steal_pointer(&rows) : NULL;
}
