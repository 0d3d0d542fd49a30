#include "replay/bins.h"

#include "base/hash.h"

enum { FIRST_OTHERS = 64, ANY_THREAD = 0 };

/* With ANY_THREAD, it stands for a group. */
typedef struct {
  BinId bin;
  Utid thread;
} Other;

void bins_init(Bins *bins) {
  *bins =
      (Bins){.count = 1, .level.first_own = 1, .hidden = g_array_new(false, false, sizeof(BinId))};
  vector_reserve(&bins->all, 1, sizeof(Bin));
}

void bins_clear(Bins *bins) {
  vector_clear(&bins->all);
  vector_clear(&bins->level.others);
  vector_clear(&bins->first_of_stack);
  g_array_unref(bins->hidden);
}

static BinId *first_of(Bins *bins, StackId stack) {
  return VECTOR_AT(&bins->first_of_stack, BinId, stack);
}

BinLevel bins_enter_child(Bins *bins) {
  BinLevel parents = bins->level;
  bins->level = (BinLevel){.first_own = bins->count, .first_hidden = bins->hidden->len};
  return parents;
}

void bins_leave_child(Bins *bins, BinLevel parents) {
  for (guint i = bins->level.first_hidden; i < bins->hidden->len; i++) {
    BinId id = g_array_index(bins->hidden, BinId, i);
    *first_of(bins, bins_at(bins, id)->stack) = id;
  }
  g_array_set_size(bins->hidden, bins->level.first_hidden);
  vector_clear(&bins->level.others);
  bins->count = bins->level.first_own - bins->level.skipped;
  bins->level = parents;
}

static bool share_group(const Bin *a, const Bin *b) {
  return a->stack == b->stack && a->heap == b->heap && a->declared_category == b->declared_category;
}

/* Its place, or else the empty one where it belongs. */
static Other *place_of(const Bins *bins, const Bin *bin, Utid thread) {
  Other *others = bins->level.others.items;
  size_t mask = bins->level.others.capacity - 1;
  uint64_t hash = hash_step((uint64_t)bin->heap << 32 | bin->declared_category << 16,
                            (uint64_t)thread << 40 ^ bin->stack);
  for (size_t i = hash >> 32;; i++) {
    Other *other = &others[i & mask];
    if (!other->bin || (other->thread == thread && share_group(bins_at(bins, other->bin), bin)))
      return other;
  }
}

/* For a bin and its group. */
static void make_room(Bins *bins) {
  BinLevel *level = &bins->level;
  if (2 * ((size_t)level->other_count + 2) <= level->others.capacity) return;
  g_auto(Vector) old = level->others;
  level->others = (Vector){0};
  vector_reserve(&level->others, MAX(2 * old.capacity, FIRST_OTHERS), sizeof(Other));
  for (size_t i = 0; i < old.capacity; i++) {
    Other other = ((const Other *)old.items)[i];
    if (other.bin) *place_of(bins, bins_at(bins, other.bin), other.thread) = other;
  }
}

static BinId append(Bins *bins, Bin bin, BinId group) {
  bin.group = group;
  *VECTOR_AT(&bins->all, Bin, bins->count) = bin;
  return bins->count++;
}

/* What is in the place of `bin` and `thread`, which gets the next bin if it is empty. */
static BinId claim(Bins *bins, const Bin *bin, Utid thread) {
  Other *other = place_of(bins, bin, thread);
  if (!other->bin) {
    *other = (Other){bins->count, thread};
    bins->level.other_count++;
  }
  return other->bin;
}

BinId bins_find_other(Bins *bins, const Bin *wanted) {
  BinId *first = first_of(bins, wanted->stack);
  bool known = *first && *first < bins->count && bins_at(bins, *first)->stack == wanted->stack;
  if (!known || *first < bins->level.first_own) {
    if (known) g_array_append_val(bins->hidden, *first);
    return *first = append(bins, *wanted, bins->count);
  }
  make_room(bins);
  BinId id = claim(bins, wanted, wanted->thread);
  *bins_recent(bins, wanted->stack, wanted->thread) = id;
  if (id < bins->count) return id;
  *VECTOR_AT(&bins->all, Bin, id) = *wanted; /* The search for its group may pass its place. */
  bool like_first = share_group(bins_at(bins, *first), wanted);
  return append(bins, *wanted, like_first ? *first : claim(bins, wanted, ANY_THREAD));
}

bool bin_is_sound(const Bin *bin, BinId id, BinId first_own, const Analysis *analysis) {
  return bin->stack < stacks_count(analysis->code->stacks) && bin->thread &&
         bin->thread < analysis->threads->len && bin->heap < analysis->heaps->len &&
         (bin->heap == NO_HEAP || analysis_heap(analysis, bin->heap)) &&
         bin->declared_category < analysis->categories->all->len && bin->group >= first_own &&
         bin->group <= id;
}

static void skip_to(Bins *bins, BinId first_own) {
  vector_reserve(&bins->all, first_own, sizeof(Bin));
  bins->level.skipped = first_own - bins->count;
  bins->level.first_own = bins->count = first_own;
}

void bins_archive(Bins *bins, const Analysis *analysis, bool is_alone, Archive *archive) {
  BinId first_own = bins->level.first_own;
  ARCHIVE(archive, first_own);
  /* Each of the ancestors' was of some stack, thread, heap and category. */
  double most = (double)stacks_count(analysis->code->stacks) * analysis->threads->len *
                analysis->heaps->len * analysis->categories->all->len;
  if (archive->loading && is_alone && first_own > bins->count && first_own <= most)
    skip_to(bins, first_own);
  archive_require(archive, first_own == bins->level.first_own);
  first_own = bins->level.first_own;
  uint32_t count = archive_count(archive, bins->count - first_own);
  if (!archive->loading) {
    archive_shaped_rows(archive, (Bin *)bins->all.items + first_own, count, bin_shape());
    return;
  }
  for (size_t done = 0; done < count && !archive->failed; done += ARCHIVE_GROUP_ROWS) {
    Bin rows[ARCHIVE_GROUP_ROWS];
    size_t some = MIN(count - done, ARCHIVE_GROUP_ROWS);
    archive_shaped_rows(archive, rows, some, bin_shape());
    for (size_t i = 0; i < some; i++) {
      BinId id = bins->count;
      archive_require(archive, bin_is_sound(&rows[i], id, first_own, analysis) &&
                                   bins_find(bins, rows[i]) == id);
    }
  }
}
