#include "leaks/holders.h"

#include "base/text.h"

enum { HOLDINGS_SHOWN = 3, INDENT = 4, FIGURE_COLUMNS = 25 };

static void print_share(const Holders *holders, uint64_t bytes, const char *holder) {
  g_autofree char *fitted = text_fit_end(holder, view_columns() - FIGURE_COLUMNS);
  printf("%*s%12s %6s  %s\n", INDENT, "", format_bytes(bytes).text,
         format_percent(bytes, holders->bytes).text, fitted);
}

static void print_split(const Holders *holders, View *view) {
  guint count = holders->holdings->len;
  guint shown = view->full_stacks || count <= HOLDINGS_SHOWN + 1 ? count : HOLDINGS_SHOWN;
  uint64_t rest = holders->bytes;
  for (guint i = 0; i < shown; i++) {
    const Holding *holding = &g_array_index(holders->holdings, Holding, i);
    g_autofree char *path = root_path(view->analysis, &holding->root);
    print_share(holders, holding->bytes, path);
    rest -= holding->bytes;
  }
  if (shown < count) print_share(holders, rest, format_plural(count - shown, "other holder").text);
}

void holders_print(const Holders *holders, View *view, const char *prefix) {
  if (!holders->holdings) return;
  g_autofree char *root = root_describe(view->analysis, &holders->main.root);
  const Root *first = &g_array_index(holders->holdings, Holding, 0).root;
  if (holders->holdings->len > 1) {
    print_paragraph(STYLE_PLAIN, "    %sheld from %s%s:", prefix, root,
                    holders->main.bytes < holders->bytes ? ", and from elsewhere" : "");
    print_split(holders, view);
    return;
  }
  if (first->kind != ROOT_GLOBAL && first->path) {
    print_paragraph(STYLE_PLAIN, "    %sheld from %s%s", prefix, root, first->path);
    return;
  }
  g_autofree char *path = holders_say_more(holders) ? root_path(view->analysis, first) : NULL;
  print_paragraph(STYLE_PLAIN, "    %sheld from %s%s%s", prefix, root, path ? ", at " : "",
                  path ?: "");
}

void root_write_json(View *view, const char *key, const Root *root) {
  root_write_json_into(view, &view->json, key, root);
}

void root_write_json_into(View *view, JsonOut *out, const char *key, const Root *root) {
  g_autofree char *description = root_describe(view->analysis, root);
  json_out_object(out, key);
  json_out_string(out, "kind", root_kind_name(root->kind));
  json_out_string(out, "name", root->name);
  json_out_string(out, "module", root->module ? root->module->identity.path : NULL);
  json_out_unsigned(out, "tid", root->tid);
  json_out_string(out, "description", description);
  json_out_close(out);
}

void holders_write_json(const Holders *holders, View *view) {
  JsonOut *out = &view->json;
  if (holders->holdings) root_write_json(view, "root", &holders->main.root);
  json_out_array(out, "holders");
  for (guint i = 0; holders->holdings && i < holders->holdings->len; i++) {
    const Holding *holding = &g_array_index(holders->holdings, Holding, i);
    g_autofree char *path = root_path(view->analysis, &holding->root);
    json_out_object(out, NULL);
    json_out_string(out, "path", path);
    json_out_unsigned(out, "bytes", holding->bytes);
    json_out_close(out);
  }
  json_out_close(out);
}
