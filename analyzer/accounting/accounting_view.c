#include "accounting/accounting_view.h"

#include "base/text.h"

#include <inttypes.h>

enum { FIGURE_COLUMNS = 35, MAX_INDENT_LEVELS = 12, DOT_LABEL_COLUMNS = 60 };

static const MemoryNode *child_at(const MemoryNode *node, guint index) {
  return node->children->pdata[index];
}

/* The leaf that is charged for most, or a category rather than one of its sites. */
static const MemoryNode *most_charged(const MemoryNode *node) {
  if (!node->children->len) return node;
  const MemoryNode *most = child_at(node, 0);
  for (guint i = 1; i < node->children->len; i++)
    if (child_at(node, i)->effective_size > most->effective_size) most = child_at(node, i);
  return most->name[0] == '[' ? node : most_charged(most);
}

static char *accounting_finding(const MemorySnapshot *snapshot) {
  const MemoryNode *root = snapshot->graph->root, *most = most_charged(root);
  ShortText title = process_title(snapshot->at.process);
  if (!root->effective_size)
    return g_strdup_printf("At %s, %s has nothing allocated.", snapshot->at.name, title.text);
  return g_strdup_printf("At %s, %s has %s %s, of which %s is charged to %s.", snapshot->at.name,
                         title.text, format_bytes(root->effective_size).text,
                         snapshot->scanned ? "resident or allocated" : "allocated",
                         format_percent(most->effective_size, root->effective_size).text,
                         most->path);
}

/* A leaf that is there only to be owned repeats its owner. */
static bool is_worth_showing(const MemoryNode *node) {
  return node->children->len || !node->owners->len || node->target || node->effective_size;
}

/* Where a node's edge is shown to end. */
static const MemoryNode *shown_target(const MemoryNode *node) {
  const MemoryNode *target = node->target;
  return target && !is_worth_showing(target) ? target->parent : target;
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void print_node(const MemoryNode *node, int depth) {
  int indent = 2 * MIN(depth, MAX_INDENT_LEVELS);
  const MemoryNode *target = shown_target(node);
  g_autofree char *line =
      g_strconcat(node->name, target ? "  -> " : "", target ? target->path : "", NULL);
  g_autofree char *text = text_fit(line, (size_t)(view_columns() - FIGURE_COLUMNS - indent));
  printf("%10s %10s %11s  %*s%s%s%s\n", format_bytes(node->effective_size).text,
         format_bytes(node->size).text, node->blocks ? format_count(node->blocks).text : "", indent,
         "", style(depth ? STYLE_PLAIN : STYLE_BOLD), text, style(STYLE_PLAIN));
  for (guint i = 0; i < node->children->len; i++)
    if (is_worth_showing(child_at(node, i))) print_node(child_at(node, i), depth + 1);
}

void accounting_print(const MemorySnapshot *snapshot, View *view) {
  const MemoryNode *root = snapshot->graph->root;
  g_autofree char *finding = accounting_finding(snapshot);
  print_paragraph(STYLE_BOLD, "%s", finding);
  if (view_has_many_processes(view))
    print_paragraph(STYLE_PLAIN, "It is the largest process. Choose another with --pid.");
  view_print_caveats(view);
  if (!root->children->len) return;
  printf("\n%s%10s %10s %11s  node  -> where the same bytes appear again%s\n", style(STYLE_DIM),
         "effective", "size", "blocks", style(STYLE_PLAIN));
  for (guint i = 0; i < root->children->len; i++) print_node(child_at(root, i), 0);
  printf("%10s %10s %11s  total: effective sizes count each byte once\n",
         format_bytes(root->effective_size).text, "", "");
}

/* ---- DOT ------------------------------------------------------------------------------------ */

static void print_dot_node(const MemoryNode *node) {
  g_autofree char *name = text_fit(node->name, DOT_LABEL_COLUMNS);
  g_autofree char *label = text_dot_label(name);
  printf("  n%" PRIu32 " [label=\"%s\\n%s", node->id, label, format_bytes(node->size).text);
  if (node->effective_size != node->size)
    printf(", effective %s", format_bytes(node->effective_size).text);
  printf("\"%s];\n", node->parent->parent ? "" : ", style=bold");
  if (node->parent->parent)
    printf("  n%" PRIu32 " -> n%" PRIu32 " [arrowhead=none];\n", node->parent->id, node->id);
  if (node->target)
    printf("  n%" PRIu32 " -> n%" PRIu32 " [style=dashed, color=blue, label=owns];\n", node->id,
           shown_target(node)->id);
}

void accounting_print_dot(const MemorySnapshot *snapshot) {
  const GPtrArray *nodes = snapshot->graph->nodes;
  g_autofree char *finding = accounting_finding(snapshot);
  g_autofree char *label = text_dot_label(finding);
  printf("digraph accounting {\n  label=\"%s%s\";\n", label,
         process_complete(snapshot->at.process) ? "" : " Events may be missing.");
  puts("  labelloc=t;\n  rankdir=LR;\n  node [shape=box];");
  for (guint i = 0; i < nodes->len; i++)
    if (is_worth_showing(nodes->pdata[i])) print_dot_node(nodes->pdata[i]);
  puts("}");
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void write_node(View *view, const MemoryNode *node) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "id", node->id);
  json_out_value(out, "parent", node->parent->parent ? json_integer(node->parent->id) : NULL);
  json_out_string(out, "name", node->name);
  json_out_string(out, "path", node->path);
  json_out_unsigned(out, "size", node->size);
  json_out_unsigned(out, "effective_size", node->effective_size);
  json_out_unsigned(out, "blocks", node->blocks);
  if (node->stack != NO_STACK) view_json_stack(view, "stack", node->stack);
  json_out_close(out);
}

static void write_edge(JsonOut *out, const MemoryNode *owner) {
  json_out_object(out, NULL);
  json_out_unsigned(out, "source", owner->id);
  json_out_unsigned(out, "target", owner->target->id);
  json_out_signed(out, "importance", owner->importance);
  json_out_close(out);
}

void accounting_write_json(const MemorySnapshot *snapshot, View *view) {
  JsonOut *out = &view->json;
  const GPtrArray *nodes = snapshot->graph->nodes;
  g_autofree char *finding = accounting_finding(snapshot);
  json_out_string(out, "finding", finding);
  json_out_unsigned(out, "pid", snapshot->at.process->pid);
  json_out_unsigned(out, "upid", snapshot->at.process->upid);
  json_out_string(out, "moment", snapshot->at.name);
  json_out_unsigned(out, "time_ns", analysis_elapsed(view->analysis, snapshot->at.time));
  json_out_bool(out, "scanned", snapshot->scanned);
  json_out_unsigned(out, "total_bytes", snapshot->graph->root->effective_size);
  json_out_array(out, "nodes");
  for (guint i = 0; i < nodes->len; i++) write_node(view, nodes->pdata[i]);
  json_out_close(out);
  json_out_array(out, "edges");
  for (guint i = 0; i < nodes->len; i++)
    if (((const MemoryNode *)nodes->pdata[i])->target) write_edge(out, nodes->pdata[i]);
  json_out_close(out);
}
