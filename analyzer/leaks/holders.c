#include "leaks/holders.h"

#include "base/order.h"

/* A variable that holds one site through more pointers than this is taken for an array. */
enum { MOST_HOLDING_FIELDS = 8 };

static Holding *holding_at(const Holders *holders, guint index) {
  return &g_array_index(holders->holdings, Holding, index);
}

static int compare_places(const Root *a, const Root *b) {
  int order = ORDER_OF(a->kind, b->kind) ?: ORDER_OF(a->address, b->address);
  if (!order) order = ORDER_OF(a->tid, b->tid);
  if (!order && a->name != b->name) order = g_strcmp0(a->name, b->name);
  if (!order) order = ORDER_OF(a->offset, b->offset);
  return order || a->path == b->path ? order : g_strcmp0(a->path, b->path);
}

/* Where the holding for `root` is, or belongs. */
static guint find_place(const Holders *holders, const Root *root) {
  guint low = 0, high = holders->holdings->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (compare_places(&holding_at(holders, middle)->root, root) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Until they are ranked, the holdings are in order of place. */
void holders_add(Holders *holders, const Root *root, uint64_t bytes) {
  if (!holders->holdings) holders->holdings = g_array_new(false, false, sizeof(Holding));
  guint place = find_place(holders, root);
  if (place == holders->holdings->len || compare_places(&holding_at(holders, place)->root, root))
    g_array_insert_val(holders->holdings, place, ((Holding){*root, 0}));
  holding_at(holders, place)->bytes += bytes;
  holders->bytes += bytes;
}

void holders_add_all(Holders *holders, const Holders *more) {
  for (guint i = 0; more->holdings && i < more->holdings->len; i++)
    holders_add(holders, &holding_at(more, i)->root, holding_at(more, i)->bytes);
}

static int largest_first(const void *left, const void *right) {
  const Holding *a = left, *b = right;
  return ORDER_OF(b->bytes, a->bytes) ?: compare_places(&a->root, &b->root);
}

/* Adds to `ranked` the holdings of one root, which start at `first`. Returns where they end. */
static guint take_root(Holders *holders, guint first, GArray *ranked) {
  Holding whole = {holding_at(holders, first)->root, 0};
  whole.root.offset = 0;
  whole.root.path = NULL;
  guint end = first, offsets = 0;
  for (; end < holders->holdings->len && same_root(&holding_at(holders, end)->root, &whole.root);
       end++) {
    whole.bytes += holding_at(holders, end)->bytes;
    offsets += end == first ||
               holding_at(holders, end)->root.offset != holding_at(holders, end - 1)->root.offset;
  }
  if (!first || whole.bytes > holders->main.bytes) holders->main = whole;
  if (offsets > MOST_HOLDING_FIELDS)
    g_array_append_val(ranked, whole);
  else
    g_array_append_vals(ranked, holding_at(holders, first), end - first);
  return end;
}

void holders_rank(Holders *holders) {
  if (!holders->holdings) return;
  GArray *ranked = g_array_new(false, false, sizeof(Holding));
  for (guint next = 0; next < holders->holdings->len;) next = take_root(holders, next, ranked);
  g_array_sort(ranked, largest_first);
  g_array_unref(holders->holdings);
  holders->holdings = ranked;
}

bool holders_say_more(const Holders *holders) {
  return holders->holdings && (holders->holdings->len > 1 || holding_at(holders, 0)->root.offset ||
                               holding_at(holders, 0)->root.path);
}

void holders_clear(Holders *holders) {
  if (holders->holdings) g_array_unref(holders->holdings);
  *holders = (Holders){0};
}
