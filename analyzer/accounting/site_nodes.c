#include "accounting/site_nodes.h"

#include "accounting/heap_nodes.h"
#include "analysis/classifier.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/text.h"
#include "code/callers.h"

#include <string.h>

/* Stacks with so many callers in common are one site. One alone is often just a wrapper. */
enum { SITE_CALLERS = 3 };

typedef struct {
  MemoryNode *holder;
  CategoryId category;
  FrameId callers[SITE_CALLERS];
  Amount amount;
  StackId stack; /* That of its largest block. */
  uint64_t largest_bytes;
} FoldedSite;

struct SiteNodes {
  MemoryGraph *graph;
  Analysis *analysis;
  GHashTable *set;      /* FoldedSite */
  GPtrArray *all;       /* The same, which it owns. */
  GHashTable *by_stack; /* StackId -> the site of its latest block */
};

static guint hash_site(const void *key) {
  const FoldedSite *site = key;
  uint64_t hash = hash_step((uintptr_t)site->holder, site->category);
  for (size_t i = 0; i < SITE_CALLERS; i++) hash = hash_step(hash, site->callers[i]);
  return (guint)hash;
}

static gboolean sites_equal(const void *a, const void *b) {
  const FoldedSite *left = a, *right = b;
  return left->holder == right->holder && left->category == right->category &&
         memcmp(left->callers, right->callers, sizeof left->callers) == 0;
}

SiteNodes *site_nodes_new(MemoryGraph *graph, Analysis *analysis) {
  SiteNodes *sites = g_new(SiteNodes, 1);
  *sites = (SiteNodes){graph, analysis, g_hash_table_new(hash_site, sites_equal),
                       g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
  return sites;
}

static FoldedSite *find_site(SiteNodes *sites, MemoryNode *holder, CategoryId category,
                             StackId stack) {
  FoldedSite *site = g_hash_table_lookup(sites->by_stack, GUINT_TO_POINTER(stack));
  if (site && site->holder == holder && site->category == category) return site;
  FoldedSite key = {.holder = holder, .category = category, .stack = stack};
  stack_callers(sites->analysis->code, stack, RUNTIME_BY_NAME, key.callers, SITE_CALLERS);
  site = g_hash_table_lookup(sites->set, &key);
  if (!site) {
    site = g_memdup2(&key, sizeof key);
    g_hash_table_add(sites->set, site);
    g_ptr_array_add(sites->all, site);
  }
  g_hash_table_insert(sites->by_stack, GUINT_TO_POINTER(stack), site);
  return site;
}

void site_nodes_add(SiteNodes *sites, MemoryNode *holder, const Block *block, Amount amount) {
  FoldedSite *site = find_site(sites, holder, categories_of(sites->analysis, block), block->stack);
  amount_add(&site->amount, amount);
  if (block->size <= site->largest_bytes) return;
  site->largest_bytes = block->size;
  site->stack = block->stack;
}

static MemoryNode *category_node(const SiteNodes *sites, CategoryId id) {
  if (id == NO_CATEGORY) return memory_graph_child(sites->graph, sites->graph->root, "categories");
  const Category *category = category_at(sites->analysis->categories, id);
  /* A name that starts so could be taken for that of a holder. */
  const char *escape = category->name[0] == '[' || category->name[0] == '\\' ? "\\" : "";
  return memory_graph_child(sites->graph, category_node(sites, category->parent), "%s%s", escape,
                            category->name);
}

/* The parent of the site's node. It accounts for the site in its holder. */
static MemoryNode *add_to_share(const SiteNodes *sites, const FoldedSite *site) {
  g_autofree char *holder = holder_name(site->holder);
  const char *path = category_at(sites->analysis->categories, site->category)->path;
  MemoryNode *share =
      memory_graph_child(sites->graph, category_node(sites, site->category), "[%s]", holder);
  memory_node_own(share, memory_graph_child(sites->graph, site->holder, "for %s", path), 0);
  memory_node_add(share->target, site->amount);
  return share;
}

static void append_call(GString *name, const Frame *frame, const SourceFrame *call) {
  g_autofree char *full = code_call_name(frame, call);
  g_autofree char *function = text_short_function(full);
  bool first = name->len == 0;
  g_string_append_printf(name, "%s%s", first ? "" : " < ", function);
  if (first && call->file)
    g_string_append_printf(name, " (%s:%u)", text_base_name(call->file), call->line);
}

/* "parse_row (csv.c:88) < load < main". Of each frame it has the function that was not inlined. */
static char *site_name(Code *code, const FoldedSite *site) {
  if (site->stack == NO_STACK) return g_strdup("[no stack]");
  GString *name = g_string_new(NULL);
  for (size_t i = 0; i < SITE_CALLERS && (i == 0 || site->callers[i]); i++) {
    const Frame *frame = code_frame(code, site->callers[i]);
    if (i > 0 && frame->module && frame->module->runtime) break;
    const SourceFrames *calls = code_source(code, site->callers[i]);
    append_call(name, frame, &calls->frames[calls->count - 1]);
  }
  return g_string_free(name, FALSE);
}

static int compare_sites(const void *a, const void *b) {
  const FoldedSite *left = *(FoldedSite *const *)a, *right = *(FoldedSite *const *)b;
  if (left->amount.bytes != right->amount.bytes)
    return left->amount.bytes > right->amount.bytes ? -1 : 1;
  return ORDER_OF(left->stack, right->stack);
}

void site_nodes_finish(SiteNodes *sites, size_t limit) {
  g_ptr_array_sort(sites->all, compare_sites);
  for (guint i = 0; i < sites->all->len; i++) {
    const FoldedSite *site = sites->all->pdata[i];
    bool named = !limit || i < limit;
    g_autofree char *name = named ? site_name(sites->analysis->code, site) : NULL;
    MemoryNode *node = memory_graph_child(sites->graph, add_to_share(sites, site), "%s",
                                          named ? name : "[other sites]");
    memory_node_add(node, site->amount);
    if (named && node->stack == NO_STACK) node->stack = site->stack;
  }
  g_hash_table_unref(sites->by_stack);
  g_hash_table_unref(sites->set);
  g_ptr_array_unref(sites->all);
  g_free(sites);
}
