#include "accounting/ownership.h"

#include "base/order.h"

#include <string.h>

/* A node with the working of the arithmetic. */
typedef struct {
  MemoryNode node;
  bool sized;
  uint64_t not_owning; /* Its size, less the descendants that own something. */
  uint64_t not_owned;  /* Its size, less what others own of its descendants. */
  double charged;      /* The fraction of it that no other owner of its target is charged for. */
  double kept;         /* The fraction of it that its owners are not charged for. */
} Work;

static Work *work(const MemoryNode *node) { return (Work *)node; }

static MemoryNode *node_new(MemoryNode *parent, char *path, size_t name_offset) {
  Work *made = g_new(Work, 1);
  *made = (Work){.node = {.name = path + name_offset,
                          .path = path,
                          .parent = parent,
                          .children = g_ptr_array_new(),
                          .owners = g_ptr_array_new()},
                 .charged = 1,
                 .kept = 1};
  if (parent) g_ptr_array_add(parent->children, made);
  return &made->node;
}

static void node_free(void *pointer) {
  MemoryNode *node = pointer;
  g_ptr_array_unref(node->children);
  g_ptr_array_unref(node->owners);
  g_free(node->path);
  g_free(node);
}

MemoryGraph *memory_graph_new(void) {
  MemoryGraph *graph = g_new(MemoryGraph, 1);
  graph->root = node_new(NULL, g_strdup(""), 0);
  graph->nodes = g_ptr_array_new();
  graph->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free);
  return graph;
}

void memory_graph_free(MemoryGraph *graph) {
  g_hash_table_unref(graph->by_path);
  g_ptr_array_unref(graph->nodes);
  node_free(graph->root);
  g_free(graph);
}

MemoryNode *memory_graph_child(MemoryGraph *graph, MemoryNode *parent, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *valid = g_utf8_make_valid(*raw ? raw : "unnamed", -1);
  g_autoptr(GString) name = g_string_new(valid);
  g_string_replace(name, "/", "\u2215", 0);

  g_autofree char *path = g_strconcat(parent->path, parent->parent ? "/" : "", name->str, NULL);
  MemoryNode *child = g_hash_table_lookup(graph->by_path, path);
  if (child) return child;
  size_t name_offset = strlen(path) - name->len;
  child = node_new(parent, g_steal_pointer(&path), name_offset);
  g_hash_table_insert(graph->by_path, child->path, child);
  return child;
}

void memory_graph_fill(MemoryGraph *graph, MemoryNode *parent, uint64_t size, const char *name) {
  for (guint i = 0; i < parent->children->len; i++)
    size -= MIN(size, ((const MemoryNode *)parent->children->pdata[i])->size);
  if (size) memory_graph_child(graph, parent, "%s", name)->size += size;
}

void memory_node_own(MemoryNode *owner, MemoryNode *target, int32_t importance) {
  if (owner->target) return;
  owner->target = target;
  owner->importance = importance;
  g_ptr_array_add(target->owners, owner);
}

/* ---- Sizes ---------------------------------------------------------------------------------- */

static bool is_within(const MemoryNode *node, const MemoryNode *ancestor) {
  while (node && node != ancestor) node = node->parent;
  return node;
}

/* Whatever owns a part of `whole` is in it already. */
static uint64_t sum_of_leaves(const MemoryNode *whole, const MemoryNode *parent) {
  uint64_t sum = 0;
  for (guint i = 0; i < parent->children->len; i++) {
    const MemoryNode *child = parent->children->pdata[i];
    if (is_within(child->target, whole)) continue;
    sum += child->children->len ? sum_of_leaves(whole, child) : child->size;
  }
  return sum;
}

static uint64_t largest_owner(const MemoryNode *node) {
  uint64_t largest = 0;
  for (guint i = 0; i < node->owners->len; i++)
    largest = MAX(largest, ((const MemoryNode *)node->owners->pdata[i])->size);
  return largest;
}

static void find_sizes(MemoryGraph *graph, MemoryNode *node) {
  if (work(node)->sized) return;
  work(node)->sized = true;
  for (guint i = 0; i < node->children->len; i++) find_sizes(graph, node->children->pdata[i]);
  for (guint i = 0; i < node->owners->len; i++) find_sizes(graph, node->owners->pdata[i]);
  uint64_t leaves = sum_of_leaves(node, node);
  node->size = MAX(node->size, MAX(leaves, largest_owner(node)));
  if (node->children->len && node->size > leaves)
    memory_graph_child(graph, node, "<unspecified>")->size = node->size - leaves;
}

static void find_sub_sizes(MemoryNode *node) {
  if (!node->children->len) work(node)->not_owning = work(node)->not_owned = node->size;
  for (guint i = 0; i < node->children->len; i++) {
    MemoryNode *child = node->children->pdata[i];
    find_sub_sizes(child);
    if (!child->target) work(node)->not_owning += work(child)->not_owning;
    work(node)->not_owned +=
        child->owners->len ? child->size - largest_owner(child) : work(child)->not_owned;
    node->blocks += child->blocks;
  }
}

/* ---- Effective sizes ------------------------------------------------------------------------ */

static int compare_owners(const void *a, const void *b) {
  const Work *left = *(Work *const *)a, *right = *(Work *const *)b;
  if (left->node.importance != right->node.importance)
    return left->node.importance > right->node.importance ? -1 : 1;
  return ORDER_OF(left->not_owning, right->not_owning);
}

/* Owners of equal importance split the bytes past `done` that they have in common. */
static uint64_t share_among(Work *const *owners, size_t count, uint64_t done) {
  double share = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t bytes = owners[i]->not_owning;
    if (bytes > done) share += (double)(bytes - done) / (double)(count - i);
    done = MAX(done, bytes);
    if (bytes) owners[i]->charged = share / (double)bytes;
  }
  return done;
}

static void share_out(MemoryNode *target) {
  g_ptr_array_sort(target->owners, compare_owners);
  Work *const *owners = (Work *const *)target->owners->pdata;
  uint64_t done = 0, bytes = work(target)->not_owned;
  for (guint first = 0, end = 0; first < target->owners->len; first = end) {
    int32_t importance = owners[first]->node.importance;
    while (end < target->owners->len && owners[end]->node.importance == importance) end++;
    done = share_among(owners + first, end - first, done);
  }
  if (bytes) work(target)->kept = (double)(bytes - MIN(done, bytes)) / (double)bytes;
}

static double fraction_charged(const MemoryNode *node) {
  if (node->target) return work(node)->charged * fraction_charged(node->target);
  return node->parent ? fraction_charged(node->parent) : 1;
}

static int compare_sizes(const void *a, const void *b) {
  const MemoryNode *left = *(MemoryNode *const *)a, *right = *(MemoryNode *const *)b;
  if (left->effective_size != right->effective_size)
    return left->effective_size > right->effective_size ? -1 : 1;
  if (left->size != right->size) return left->size > right->size ? -1 : 1;
  return strcmp(left->name, right->name);
}

static void find_effective_sizes(MemoryNode *node, double kept_by_parent) {
  double kept = work(node)->kept * kept_by_parent;
  if (!node->children->len) {
    double bytes = (double)node->size * fraction_charged(node) * kept;
    node->effective_size = bytes < (double)UINT64_MAX ? (uint64_t)bytes : UINT64_MAX;
  }
  for (guint i = 0; i < node->children->len; i++) {
    MemoryNode *child = node->children->pdata[i];
    find_effective_sizes(child, kept);
    node->effective_size += child->effective_size;
  }
  g_ptr_array_sort(node->children, compare_sizes);
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(MemoryNode *const *)a)->name, (*(MemoryNode *const *)b)->name);
}

static void list_nodes(GPtrArray *nodes, MemoryNode *parent) {
  g_ptr_array_sort(parent->children, compare_names);
  for (guint i = 0; i < parent->children->len; i++) {
    MemoryNode *child = parent->children->pdata[i];
    child->id = nodes->len;
    g_ptr_array_add(nodes, child);
    list_nodes(nodes, child);
  }
}

void memory_graph_solve(MemoryGraph *graph) {
  find_sizes(graph, graph->root);
  find_sub_sizes(graph->root);
  list_nodes(graph->nodes, graph->root);
  for (guint i = 0; i < graph->nodes->len; i++) share_out(graph->nodes->pdata[i]);
  find_effective_sizes(graph->root, 1);
}
