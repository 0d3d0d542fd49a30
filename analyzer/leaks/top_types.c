#include "leaks/top_types.h"

#include "base/text.h"
#include "leaks/holders.h"
#include "leaks/verdicts.h"

#include <stdio.h>

enum { SITES_OF_A_TYPE = 3, SITE_COLUMN = 14 };

typedef struct {
  SiteList sites;
  Holders holders;
  uint64_t lost_bytes;
} Detail;

static void detail_free(void *data) {
  Detail *detail = data;
  site_list_clear(&detail->sites);
  holders_clear(&detail->holders);
  g_free(detail);
}

static void add_row(TopTypes *top, const Process *process, const Verdicts *verdicts,
                    const VerdictRow *row) {
  const char *name = verdicts_name(verdicts, row->type);
  type_shares_add(&top->shares, (TypeShare){name, row->amount});
  if (!name) return;
  Detail *detail = g_hash_table_lookup(top->details, name);
  if (!detail) g_hash_table_insert(top->details, (void *)name, detail = g_new0(Detail, 1));
  site_list_add_amount(&detail->sites, process, &row->bin, row->amount);
  if (row->verdict <= VERDICT_INDIRECT) detail->lost_bytes += row->amount.bytes;
  const Root *root = verdicts_root(verdicts, row);
  if (root) holders_add(&detail->holders, root, row->amount.bytes);
}

static bool add_process(TopTypes *top, Analysis *analysis, const Process *process,
                        const Moment *at) {
  Scan scan = {0};
  for (Point point; next_wanted_scan(analysis, process, at, &scan, &point);) {
    g_autoptr(Verdicts) verdicts =
        verdicts_of(analysis, process, point, (VerdictOptions){true, .types = TYPES_OF_ALL});
    if (!verdicts) continue;
    for (guint i = 0; i < verdicts->rows->len; i++) {
      const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
      if (row->bin.heap == HEAP_MALLOC) add_row(top, process, verdicts, row);
    }
    return true;
  }
  return false;
}

static GArray *shown_types(const TopTypes *top) {
  GArray *ranked = type_shares_rank(&top->shares);
  return top->limit && top->limit < ranked->len ? g_array_set_size(ranked, top->limit) : ranked;
}

static Detail *detail_of(const TopTypes *top, const TypeShare *share) {
  return g_hash_table_lookup(top->details, share->name);
}

bool top_types_compute(TopTypes *top, Analysis *analysis, const Moment *at, GError **error) {
  index_update(analysis, NULL);
  top->details = g_hash_table_new_full(NULL, NULL, NULL, detail_free);
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  guint scanned = 0;
  for (guint i = 0; i < processes->len; i++)
    scanned += add_process(top, analysis, processes->pdata[i], at);
  if (!scanned) return fail_for_want_of_scan(at, error);
  if (scanned < processes->len)
    warnings_add(analysis->warnings, "Left out for want of a scan: %s.",
                 format_plural(processes->len - scanned, "process").text);
  g_autoptr(GArray) shown = shown_types(top);
  for (guint i = 0; i < shown->len; i++) {
    Detail *detail = detail_of(top, &g_array_index(shown, TypeShare, i));
    site_list_rank(&detail->sites, analysis->code, SITES_OF_A_TYPE);
    holders_rank(&detail->holders);
  }
  return true;
}

void top_types_clear(TopTypes *top) {
  type_shares_clear(&top->shares);
  g_clear_pointer(&top->details, g_hash_table_unref);
}

/* ---- Views ----------------------------------------------------------------------------------- */

static Amount untyped(const TopTypes *top) {
  g_autoptr(GArray) all = type_shares_rank(&top->shares);
  Amount rest = top->shares.total;
  for (guint i = 0; i < all->len; i++)
    amount_subtract(&rest, g_array_index(all, TypeShare, i).amount);
  return rest;
}

static void print_type(const TopTypes *top, View *view, const TypeShare *share, guint rank) {
  const Detail *detail = detail_of(top, share);
  putchar('\n');
  print_paragraph(STYLE_BOLD, "#%u %s (%s): %s", rank, format_amount(share->amount).text,
                  format_percent(share->amount.bytes, top->shares.total.bytes).text, share->name);
  for (size_t i = 0; i < detail->sites.count; i++) {
    const Site *site = &detail->sites.sites[i];
    g_autofree char *line = view_stack_line(view, site->stack, view_columns() - SITE_COLUMN);
    printf("%*s  %s\n", SITE_COLUMN - 2, format_bytes(site->amount.bytes).text, line);
  }
  if (detail->lost_bytes)
    print_paragraph(STYLE_BAD, "    %s of it is lost",
                    format_percent(detail->lost_bytes, share->amount.bytes).text);
  holders_print(&detail->holders, view, "");
}

void top_types_print(const TopTypes *top, View *view) {
  Amount rest = untyped(top), total = top->shares.total;
  print_paragraph(STYLE_BOLD, "%s were live at the scan, %s of it of a known type.",
                  format_amount(total).text,
                  format_percent(total.bytes - rest.bytes, total.bytes).text);
  view_print_caveats(view);
  g_autoptr(GArray) shown = shown_types(top);
  for (guint i = 0; i < shown->len; i++)
    print_type(top, view, &g_array_index(shown, TypeShare, i), i + 1);
  putchar('\n');
  if (shown->len < g_hash_table_size(top->details))
    print_paragraph(STYLE_DIM, "--limit 0 shows all %u types.", g_hash_table_size(top->details));
  if (rest.blocks)
    print_paragraph(STYLE_DIM,
                    "No type is known for %s. That takes a vtable, or debug information (-g) and "
                    "a typed pointer or a standard template.",
                    format_amount(rest).text);
}

void top_types_write_json(const TopTypes *top, View *view) {
  JsonOut *out = &view->json;
  json_out_string(out, "by", "type");
  json_out_unsigned(out, "total_bytes", top->shares.total.bytes);
  json_out_unsigned(out, "total_blocks", top->shares.total.blocks);
  json_out_unsigned(out, "untyped_bytes", untyped(top).bytes);
  json_out_array(out, "types");
  g_autoptr(GArray) shown = shown_types(top);
  for (guint i = 0; i < shown->len; i++) {
    const TypeShare *share = &g_array_index(shown, TypeShare, i);
    const Detail *detail = detail_of(top, share);
    json_out_object(out, NULL);
    type_share_write_json(share, out);
    json_out_unsigned(out, "lost_bytes", detail->lost_bytes);
    holders_write_json(&detail->holders, view);
    view_json_sites(view, "sites", &detail->sites);
    json_out_close(out);
  }
  json_out_close(out);
}
