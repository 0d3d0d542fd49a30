#include "leaks/type_shares.h"

#include "base/order.h"
#include "base/text.h"

#include <string.h>

enum { TYPES_SHOWN = 3, MOST_NAME_COLUMNS = 70, STRAY_SHARE = 10 };

void type_shares_add(TypeShares *shares, TypeShare share) {
  amount_add(&shares->total, share.amount);
  if (!share.name) return;
  if (!shares->by_name) shares->by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  TypeShare *known = g_hash_table_lookup(shares->by_name, share.name);
  if (known)
    amount_add(&known->amount, share.amount);
  else
    g_hash_table_insert(shares->by_name, (void *)share.name, g_memdup2(&share, sizeof share));
}

static int largest_first(const void *left, const void *right) {
  const TypeShare *a = left, *b = right;
  return ORDER_OF(b->amount.bytes, a->amount.bytes) ?: strcmp(a->name, b->name);
}

GArray *type_shares_rank(const TypeShares *shares) {
  GArray *ranked = g_array_new(false, false, sizeof(TypeShare));
  g_autoptr(GList) all = shares->by_name ? g_hash_table_get_values(shares->by_name) : NULL;
  for (GList *item = all; item; item = item->next) g_array_append_vals(ranked, item->data, 1);
  g_array_sort(ranked, largest_first);
  return ranked;
}

void type_shares_clear(TypeShares *shares) {
  g_clear_pointer(&shares->by_name, g_hash_table_unref);
}

/* A few of a site's blocks may be held by no typed pointer, or by a stale one. */
static const char *type_of_all(const TypeShares *shares, const GArray *ranked) {
  if (!ranked->len) return NULL;
  const TypeShare *first = &g_array_index(ranked, TypeShare, 0);
  return shares->total.bytes - first->amount.bytes <= shares->total.bytes / STRAY_SHARE
             ? first->name
             : NULL;
}

char *type_shares_describe(const TypeShares *shares) {
  g_autoptr(GArray) ranked = type_shares_rank(shares);
  const char *only = type_of_all(shares, ranked);
  if (only || !ranked->len) return only ? text_fit(only, MOST_NAME_COLUMNS) : NULL;
  GString *text = g_string_new(NULL);
  uint64_t rest = shares->total.blocks;
  for (guint i = 0; i < MIN(ranked->len, TYPES_SHOWN); i++) {
    const TypeShare *share = &g_array_index(ranked, TypeShare, i);
    g_autofree char *name = text_fit(share->name, MOST_NAME_COLUMNS);
    g_string_append_printf(text, "%s%s (%s)", i ? ", " : "", name,
                           format_percent(share->amount.bytes, shares->total.bytes).text);
    rest -= share->amount.blocks;
  }
  if (rest) g_string_append(text, " and others");
  return g_string_free(text, false);
}

void type_share_write_json(const TypeShare *share, JsonOut *out) {
  json_out_string(out, "type", share->name);
  view_json_amount(out, share->amount);
}

void type_shares_write_json(const TypeShares *shares, JsonOut *out) {
  g_autoptr(GArray) ranked = type_shares_rank(shares);
  json_out_string(out, "type", type_of_all(shares, ranked));
  json_out_array(out, "types");
  for (guint i = 0; i < ranked->len; i++) {
    json_out_object(out, NULL);
    type_share_write_json(&g_array_index(ranked, TypeShare, i), out);
    json_out_close(out);
  }
  json_out_close(out);
}
