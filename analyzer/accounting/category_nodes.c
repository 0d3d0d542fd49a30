#include "accounting/category_nodes.h"

#include "accounting/heap_nodes.h"
#include "analysis/classifier.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/text.h"
#include "code/callers.h"
#include "code/origin.h"

#include <string.h>

/* Stacks with so many callers in common are one group. One alone is often just a wrapper. */
enum { SHARED_CALLERS = 3 };

typedef struct {
  MemoryNode *holder;
  CategoryId category;
  FrameId callers[SHARED_CALLERS];
  Amount amount;
  const Block *largest; /* Of equals, the first to be allocated. */
  const Bin *bin;       /* That block's. */
} CallerGroup;

struct CategoryNodes {
  MemoryGraph *graph;
  const ProcessState *state;
  GHashTable *set; /* CallerGroup */
  GPtrArray *all;  /* The same, which it owns. */
  Vector by_stack; /* CallerGroup *, by StackId: that of its latest block. */
  CallerFinder callers;
};

static guint hash_group(const void *key) {
  const CallerGroup *group = key;
  uint64_t hash = hash_step((uintptr_t)group->holder, group->category);
  for (size_t i = 0; i < SHARED_CALLERS; i++) hash = hash_step(hash, group->callers[i]);
  return (guint)hash;
}

static gboolean groups_equal(const void *a, const void *b) {
  const CallerGroup *left = a, *right = b;
  return left->holder == right->holder && left->category == right->category &&
         memcmp(left->callers, right->callers, sizeof left->callers) == 0;
}

CategoryNodes *category_nodes_new(MemoryGraph *graph, const ProcessState *state) {
  CategoryNodes *nodes = g_new(CategoryNodes, 1);
  *nodes = (CategoryNodes){graph, state, g_hash_table_new(hash_group, groups_equal),
                           g_ptr_array_new_with_free_func(g_free),
                           .callers = {state->analysis->code, .test = RUNTIME_BY_NAME}};
  return nodes;
}

static CallerGroup *find_group(CategoryNodes *nodes, MemoryNode *holder, CategoryId category,
                               StackId stack) {
  CallerGroup **latest = VECTOR_AT(&nodes->by_stack, CallerGroup *, stack), *group = *latest;
  if (group && group->holder == holder && group->category == category) return group;
  CallerGroup key = {.holder = holder, .category = category};
  stack_callers(&nodes->callers, stack, key.callers, SHARED_CALLERS);
  group = g_hash_table_lookup(nodes->set, &key);
  if (!group) {
    group = g_memdup2(&key, sizeof key);
    g_hash_table_add(nodes->set, group);
    g_ptr_array_add(nodes->all, group);
  }
  return *latest = group;
}

void category_nodes_add(CategoryNodes *nodes, MemoryNode *holder, const Block *block,
                        Amount amount) {
  const Bin *bin = state_bin(nodes->state, block);
  CallerGroup *group =
      find_group(nodes, holder, category_of(nodes->state->analysis, bin), bin->stack);
  amount_add(&group->amount, amount);
  const Block *rival = group->largest;
  if (rival && (ORDER_OF(block->size, rival->size) ?: ORDER_OF(rival->event, block->event)) <= 0)
    return;
  group->largest = block;
  group->bin = bin;
}

static MemoryNode *category_node(const CategoryNodes *nodes, CategoryId id) {
  if (id == NO_CATEGORY) return memory_graph_child(nodes->graph, nodes->graph->root, "categories");
  const Category *category = category_at(nodes->state->analysis->categories, id);
  /* A name that starts so could be taken for that of a holder. */
  const char *escape = category->name[0] == '[' || category->name[0] == '\\' ? "\\" : "";
  return memory_graph_child(nodes->graph, category_node(nodes, category->parent), "%s%s", escape,
                            category->name);
}

/* The parent of the group's node. It accounts for the group in its holder. */
static MemoryNode *add_to_share(const CategoryNodes *nodes, const CallerGroup *group) {
  g_autofree char *holder = holder_name(group->holder);
  const char *path = category_at(nodes->state->analysis->categories, group->category)->path;
  MemoryNode *share =
      memory_graph_child(nodes->graph, category_node(nodes, group->category), "[%s]", holder);
  memory_node_own(share, memory_graph_child(nodes->graph, group->holder, "for %s", path), 0);
  memory_node_add(share->target, group->amount);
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

/* "parse_row (csv.c:88) < load < main". Of the callers it has the functions that were not inlined.
 */
static char *group_name(const Analysis *analysis, const CallerGroup *group) {
  if (group->bin->stack == NO_STACK) return g_strdup(analysis_empty_stack_name(analysis));
  Code *code = analysis->code;
  GString *name = g_string_new(NULL);
  for (size_t i = 0; i < SHARED_CALLERS && (i == 0 || group->callers[i]); i++) {
    const Frame *frame = code_frame(code, group->callers[i]);
    if (i > 0 && frame->module && frame->module->runtime) break;
    const SourceFrames *calls = code_source(code, group->callers[i]);
    Call origin = i == 0 ? code_origin(code, group->bin->stack).call : (Call){0};
    append_call(name, frame,
                origin.frame == frame ? origin.source : &calls->frames[calls->count - 1]);
  }
  return g_string_free(name, FALSE);
}

static int compare_groups(const void *a, const void *b) {
  const CallerGroup *left = *(CallerGroup *const *)a, *right = *(CallerGroup *const *)b;
  if (left->amount.bytes != right->amount.bytes)
    return left->amount.bytes > right->amount.bytes ? -1 : 1;
  return ORDER_OF(left->bin->group, right->bin->group)
             ?: ORDER_OF(left->largest->event, right->largest->event);
}

void category_nodes_finish(CategoryNodes *nodes, size_t limit) {
  g_ptr_array_sort(nodes->all, compare_groups);
  for (guint i = 0; i < nodes->all->len; i++) {
    const CallerGroup *group = nodes->all->pdata[i];
    bool named = !limit || i < limit;
    g_autofree char *name = named ? group_name(nodes->state->analysis, group) : NULL;
    MemoryNode *node = memory_graph_child(nodes->graph, add_to_share(nodes, group), "%s",
                                          named ? name : "[other sites]");
    memory_node_add(node, group->amount);
    if (named && node->stack == NO_STACK) node->stack = group->bin->stack;
  }
  vector_clear(&nodes->by_stack);
  caller_finder_clear(&nodes->callers);
  g_hash_table_unref(nodes->set);
  g_ptr_array_unref(nodes->all);
  g_free(nodes);
}
