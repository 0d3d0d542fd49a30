#include "leaks/retainers.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
  FIGURE_COLUMNS = 36, /* Left of a branch's name. */
  MAX_INDENT_LEVELS = 12,
  PATHS_SHOWN = 5,
  CATEGORIES_SHOWN = 8,
  DOT_LABEL_COLUMNS = 60,
};

static const char *const kind_names[] = {"lost", "unseen", "shared", "root", "site"};

static char *describe_top(View *view, const Holder *holder) {
  if (holder->kind == HOLDER_LOST) return g_strdup("[lost]");
  if (holder->kind == HOLDER_UNSEEN) return g_strdup("[no holder was seen]");
  g_autofree char *root = root_describe(view->analysis, &holder->root);
  return g_strconcat(root, holder->kind == HOLDER_SHARED ? ", with other roots" : "", NULL);
}

char *holder_describe(View *view, const Holder *holder, size_t columns) {
  if (holder->kind == HOLDER_SITE) return view_stack_line(view, holder->stack, columns);
  g_autofree char *top = describe_top(view, holder);
  return text_fit(top, columns);
}

/* ---- Text ---------------------------------------------------------------------------------- */

static void print_finding(const Retainers *retainers, View *view) {
  g_autofree char *when = retainers->at_exit
                              ? g_strdup("At exit")
                              : g_strdup_printf("At snapshot %u", retainers->scan_number);
  ShortText title = process_title(retainers->process);
  if (!retainers->tree->len) {
    print_paragraph(STYLE_BOLD, "%s, %s has no such block allocated.", when, title.text);
    return;
  }
  const Branch *top = &g_array_index(retainers->tree, Branch, 0);
  const Holder *holder = retainers_holder(retainers, top->holder);
  static const char *const fates[] = {"is lost", "has no holder that was seen"};
  bool has_root = holder->kind >= HOLDER_SHARED;
  g_autofree char *root = has_root ? describe_top(view, holder) : g_strdup("");
  print_paragraph(STYLE_BOLD, "%s, %s has %s allocated, of which %s %s%s.", when, title.text,
                  format_amount(retainers->total).text,
                  format_percent(top->retained.bytes, retainers->total.bytes).text,
                  has_root ? "is kept alive by " : fates[holder->kind], root);
}

static void print_branch(const Retainers *retainers, View *view, const Branch *branch) {
  int indent = 2 * (int)MIN(branch->depth, MAX_INDENT_LEVELS);
  g_autofree char *name = holder_describe(view, retainers_holder(retainers, branch->holder),
                                          (size_t)(view_columns() - FIGURE_COLUMNS - indent));
  bool has_blocks = branch->own.blocks > 0;
  printf("%10s %10s %12s  %*s%s%s%s\n", format_bytes(branch->retained.bytes).text,
         has_blocks ? format_bytes(branch->own.bytes).text : "",
         has_blocks ? format_count(branch->own.blocks).text : "", indent, "",
         style(branch->depth ? STYLE_PLAIN : STYLE_BOLD), name, style(STYLE_PLAIN));
}

static void print_tree(const Retainers *retainers, View *view) {
  uint64_t rest = retainers->total.bytes;
  printf("\n%s%10s %10s %12s  %s%s\n", style(STYLE_DIM), "retained", "own", "own blocks",
         "holder, then the sites that only it keeps alive", style(STYLE_PLAIN));
  for (guint i = 0; i < retainers->tree->len; i++) {
    const Branch *branch = &g_array_index(retainers->tree, Branch, i);
    print_branch(retainers, view, branch);
    if (!branch->depth) rest -= branch->retained.bytes;
  }
  if (rest) printf("%10s %10s %12s  [other holders]\n", format_bytes(rest).text, "", "");
}

static void print_path(const Retainers *retainers, View *view, const HolderPath *path) {
  const Holder *site = retainers_holder(retainers, path->site);
  printf("\n  %s, %s, retaining %s\n", format_amount(site->own).text, verdict_name(path->verdict),
         format_bytes(site->retained_bytes).text);
  for (guint i = 0; i < path->steps->len; i++) {
    const Holder *step = retainers_holder(retainers, g_array_index(path->steps, HolderId, i));
    g_autofree char *name = holder_describe(view, step, view_columns() - sizeof "    -> ");
    printf("    %s%s\n", i ? "-> " : "", name);
  }
  if (path->carried.blocks < site->own.blocks)
    printf("    %s(%s of the site is held this way)%s\n", style(STYLE_DIM),
           format_percent(path->carried.bytes, site->own.bytes).text, style(STYLE_PLAIN));
  if (path->pointers >= path->steps->len)
    printf("    %s(%s in all)%s\n", style(STYLE_DIM), format_plural(path->pointers, "pointer").text,
           style(STYLE_PLAIN));
  if (holders_say_more(&path->holders)) holders_print(&path->holders, view, "");
  if (view->full_stacks) view_print_stack(view, site->stack, sizeof "    -> ");
}

static void print_categories(const Retainers *retainers, View *view) {
  printf("\n%s%10s %10s  category%s\n", style(STYLE_DIM), "retained", "own", style(STYLE_PLAIN));
  for (guint i = 0; i < MIN(retainers->categories->len, CATEGORIES_SHOWN); i++) {
    const RetainingCategory *row = &g_array_index(retainers->categories, RetainingCategory, i);
    g_autofree char *path = text_safe(category_at(view->analysis->categories, row->category)->path);
    printf("%10s %10s  %s\n", format_bytes(row->retained_bytes).text, format_bytes(row->bytes).text,
           path);
  }
}

void retainers_print(const Retainers *retainers, View *view) {
  print_finding(retainers, view);
  if (view_has_many_processes(view))
    print_paragraph(STYLE_PLAIN,
                    "It has the most of all the processes. Choose another with --pid.");
  view_print_caveats(view);
  if (!retainers->tree->len) return;
  print_tree(retainers, view);
  print_categories(retainers, view);
  print_heading("Why the largest sites are still alive");
  for (guint i = 0; i < retainers->paths->len && (i < PATHS_SHOWN || view->full_stacks); i++)
    print_path(retainers, view, &g_array_index(retainers->paths, HolderPath, i));
}

/* ---- DOT ----------------------------------------------------------------------------------- */

static void print_dot_node(View *view, HolderId id, const Holder *holder) {
  g_autofree char *name = holder_describe(view, holder, DOT_LABEL_COLUMNS);
  g_autofree char *escaped = text_dot_label(name);
  g_autoptr(GString) label = g_string_new(escaped);
  if (holder->own.blocks) g_string_append_printf(label, "\\n%s", format_amount(holder->own).text);
  printf("  n%" PRIu32 " [shape=%s, label=\"%s\\nretains %s\"];\n", id,
         holder->kind == HOLDER_SITE ? "box" : "ellipse", label->str,
         format_bytes(holder->retained_bytes).text);
}

void retainers_print_dot(const Retainers *retainers, View *view) {
  puts("digraph retainers {\n  rankdir=LR;");
  for (HolderId id = 0; id < retainers->holders->len; id++)
    if (retainers_holder(retainers, id)->shown &&
        retainers_holder(retainers, id)->kind != HOLDER_SHARED)
      print_dot_node(view, id, retainers_holder(retainers, id));
  for (guint i = 0; i < retainers->edges->len; i++) {
    const HolderEdge *edge = &g_array_index(retainers->edges, HolderEdge, i);
    printf("  n%" PRIu32 " -> n%" PRIu32 " [label=\"%s\"];\n", edge->source, edge->target,
           format_count(edge->pointers).text);
  }
  puts("}");
}

/* ---- JSON ---------------------------------------------------------------------------------- */

static void write_holder(View *view, HolderId id, const Holder *holder) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "id", id);
  json_out_string(out, "kind", kind_names[holder->kind]);
  view_json_amount(out, holder->own);
  json_out_unsigned(out, "retained_bytes", holder->retained_bytes);
  if (holder->kind == HOLDER_ROOT || holder->kind == HOLDER_SHARED)
    root_write_json(view, "root", &holder->root);
  view_json_stack(view, "stack", holder->stack);
  json_out_close(out);
}

static void write_edge(View *view, const void *element) {
  const HolderEdge *edge = element;
  json_out_unsigned(&view->json, "source", edge->source);
  json_out_unsigned(&view->json, "target", edge->target);
  json_out_unsigned(&view->json, "pointers", edge->pointers);
}

static void write_branch(View *view, const void *element) {
  const Branch *branch = element;
  JsonOut *out = &view->json;
  json_out_unsigned(out, "node", branch->holder);
  json_out_value(out, "parent", branch->parent == NO_PARENT ? NULL : json_integer(branch->parent));
  view_json_amount(out, branch->own);
  json_out_unsigned(out, "retained_bytes", branch->retained.bytes);
  json_out_unsigned(out, "retained_blocks", branch->retained.blocks);
}

static void write_path(View *view, const void *element) {
  const HolderPath *path = element;
  JsonOut *out = &view->json;
  json_out_unsigned(out, "node", path->site);
  json_out_string(out, "verdict", verdict_name(path->verdict));
  json_out_unsigned(out, "pointers", path->pointers);
  view_json_amount(out, path->carried);
  holders_write_json(&path->holders, view);
  json_out_array(out, "steps");
  for (guint i = 0; i < path->steps->len; i++)
    json_out_unsigned(out, NULL, g_array_index(path->steps, HolderId, i));
  json_out_close(out);
}

static void write_category(View *view, const void *element) {
  const RetainingCategory *row = element;
  json_out_string(&view->json, "path",
                  category_at(view->analysis->categories, row->category)->path);
  json_out_unsigned(&view->json, "bytes", row->bytes);
  json_out_unsigned(&view->json, "retained_bytes", row->retained_bytes);
}

static void write_objects(View *view, const char *key, GArray *elements,
                          void (*write_members)(View *, const void *)) {
  json_out_array(&view->json, key);
  for (size_t i = 0; i < elements->len; i++) {
    json_out_object(&view->json, NULL);
    write_members(view, elements->data + i * g_array_get_element_size(elements));
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

void retainers_write_json(const Retainers *retainers, View *view) {
  JsonOut *out = &view->json;
  json_out_unsigned(out, "pid", retainers->process->pid);
  json_out_unsigned(out, "snapshot", retainers->scan_number);
  view_json_amount(out, retainers->total);
  json_out_array(out, "nodes");
  for (HolderId id = 0; id < retainers->holders->len; id++)
    if (retainers_holder(retainers, id)->shown)
      write_holder(view, id, retainers_holder(retainers, id));
  json_out_close(out);
  write_objects(view, "edges", retainers->edges, write_edge);
  write_objects(view, "tree", retainers->tree, write_branch);
  write_objects(view, "paths", retainers->paths, write_path);
  write_objects(view, "categories", retainers->categories, write_category);
}
