#include "leaks/custody.h"

#include "base/order.h"

typedef struct {
  Analysis *analysis;
  GHashTable *by_name;
  GPtrArray *list;
} Ranking;

void custody_add(Custody *custody, Verdict verdict, const Root *root, Amount amount) {
  if (!root) {
    amount_add(verdict <= VERDICT_INDIRECT ? &custody->leaked : &custody->unjudged, amount);
    return;
  }
  holders_add(&custody->bytes, root, amount.bytes);
  holders_add(&custody->blocks, root, amount.blocks);
}

void custody_clear(Custody *custody) {
  holders_clear(&custody->bytes);
  holders_clear(&custody->blocks);
}

static void custodian_free(void *custodian) {
  g_free(((Custodian *)custodian)->name);
  g_free(custodian);
}

static void add(Ranking *ranking, const char *name, const Root *root, Amount amount) {
  if (!amount.bytes && !amount.blocks) return;
  Custodian *custodian = g_hash_table_lookup(ranking->by_name, name);
  if (!custodian) {
    custodian = g_new(Custodian, 1);
    *custodian = (Custodian){g_strdup(name), root != NULL, .root = root ? *root : (Root){0}};
    g_hash_table_insert(ranking->by_name, custodian->name, custodian);
    g_ptr_array_add(ranking->list, custodian);
  }
  amount_add(&custodian->amount, amount);
}

/* The kernel joins a mapping to its neighbours, so its address is no lasting name. */
static char *name_of(Analysis *analysis, const Root *root) {
  if (root->kind == ROOT_MAPPING && root->stack == NO_STACK && !root->name && !root->tid)
    return g_strdup("the program's own mappings");
  return root_path(analysis, root);
}

static void add_holders(Ranking *ranking, const Holders *unranked, bool counts_blocks) {
  g_auto(Holders) holders = {0};
  holders_add_all(&holders, unranked);
  holders_rank(&holders);
  for (guint i = 0; holders.holdings && i < holders.holdings->len; i++) {
    const Holding *holding = &g_array_index(holders.holdings, Holding, i);
    g_autofree char *name = name_of(ranking->analysis, &holding->root);
    add(ranking, name, &holding->root,
        counts_blocks ? (Amount){.blocks = holding->bytes} : (Amount){.bytes = holding->bytes});
  }
}

static int largest_first(const void *left, const void *right) {
  const Custodian *a = *(Custodian *const *)left, *b = *(Custodian *const *)right;
  return ORDER_OF(b->amount.bytes, a->amount.bytes) ?: g_strcmp0(a->name, b->name);
}

GPtrArray *custody_rank(const Custody *custody, Analysis *analysis) {
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  Ranking ranking = {analysis, by_name, g_ptr_array_new_with_free_func(custodian_free)};
  add(&ranking, "[lost]", NULL, custody->leaked);
  add(&ranking, "[no holder was seen]", NULL, custody->unjudged);
  add_holders(&ranking, &custody->bytes, false);
  add_holders(&ranking, &custody->blocks, true);
  g_ptr_array_sort(ranking.list, largest_first);
  return ranking.list;
}
