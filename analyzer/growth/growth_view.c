#include "growth/growth_holders.h"

#include "base/text.h"

enum { SECONDS_PER_MINUTE = 60, SECONDS_PER_HOUR = 3600, READABLE_BYTES = 10 * 1024, INDENT = 4 };

ShortText format_growth_rate(double bytes_per_second) {
  double bytes = bytes_per_second;
  const char *unit = "/s";
  if (bytes_per_second * SECONDS_PER_MINUTE < READABLE_BYTES) {
    bytes *= SECONDS_PER_HOUR;
    unit = "/h";
  } else if (bytes_per_second < READABLE_BYTES) {
    bytes *= SECONDS_PER_MINUTE;
    unit = "/min";
  }
  ShortText rate = format_bytes((uint64_t)MIN(bytes, (double)INT64_MAX));
  g_strlcat(rate.text, unit, sizeof rate.text);
  return rate;
}

static void print_curve(const GrowthDetail *detail) {
  static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  uint64_t lowest = UINT64_MAX, highest = 0;
  for (size_t i = 0; i < GROWTH_CURVE_POINTS; i++) {
    lowest = MIN(lowest, detail->curve[i]);
    highest = MAX(highest, detail->curve[i]);
  }
  uint64_t bytes_per_bar = (highest - lowest) / G_N_ELEMENTS(bars) + 1;
  for (size_t i = 0; i < GROWTH_CURVE_POINTS; i++)
    fputs(bars[(detail->curve[i] - lowest) / bytes_per_bar], stdout);
}

static void print_site_title(View *view, const Site *site, const GrowthDetail *detail,
                             size_t rank) {
  printf("\n%s#%zu  +%s in %s", style(STYLE_BOLD), rank, format_bytes(site->amount.bytes).text,
         format_plural(site->amount.blocks, "block").text);
  if (detail->bytes_per_second > 0)
    printf(", at %s", format_growth_rate(detail->bytes_per_second).text);
  fputs(style(STYLE_PLAIN), stdout);
  if (whole_heap(site->heap) != HEAP_MALLOC) {
    g_autofree char *heap = text_safe(analysis_heap(view->analysis, site->heap)->name);
    printf("  on the %s heap", heap);
  }
  if (view_has_many_processes(view)) printf("  in %s", process_title(site->process).text);
  putchar('\n');
}

static void print_site(View *view, const Growth *growth, const Site *site, size_t rank) {
  GrowthDetail detail = growth_detail(growth, site);
  print_site_title(view, site, &detail, rank);
  printf("%*s", INDENT, "");
  print_curve(&detail);
  printf("  from %s to %s, reaching %s%s\n",
         format_duration(analysis_elapsed(view->analysis, detail.start_time)).text,
         format_duration(analysis_elapsed(view->analysis, detail.end_time)).text,
         format_bytes(detail.reached_bytes).text,
         detail.live_bytes < detail.reached_bytes / 2 ? "; since freed" : "");
  if (detail.stacks > 1)
    print_paragraph(STYLE_DIM, "    Spread over %s %s. This one grew most:",
                    format_plural(detail.stacks, "stack").text,
                    detail.scattered ? "all over the program" : "that allocate on one line");
  view_print_stack(view, site->stack, INDENT);
  growth_print_holders(growth, site, view);
}

static char *finding_of_trouble(const Growth *growth, const char *run) {
  bool timed = growth->bytes_per_second > 0;
  g_autofree char *climb =
      growth->climb.kind == CLIMB_STEADY ? climb_describe(&growth->climb) : NULL;
  return g_strdup_printf(
      "Memory keeps growing: by %s in %s %s%s%s.%s%s%s", format_bytes(growth->grown_bytes).text,
      growth->took_turns ? "several runs of up to" : "this run of", run, timed ? ", at " : "",
      timed ? format_growth_rate(growth->bytes_per_second).text : "", climb ? " Also, " : "",
      climb ?: "", climb ? "." : "");
}

char *growth_finding(const Growth *growth) {
  ShortText run = format_duration(growth->longest_run), grown = format_bytes(growth->grown_bytes);
  Status status = evidence_status(&growth->evidence);
  if (status == STATUS_TROUBLE) return finding_of_trouble(growth, run.text);
  if (growth->analysis->only_scanned)
    return g_strdup("Whether memory keeps growing is not known from a single snapshot.");
  if (status == STATUS_UNKNOWN && growth->grown_bytes)
    return g_strdup_printf(
        "Memory grew by %s in this run of %s. Whether it keeps growing is not known, because %s.",
        grown.text, run.text, growth->evidence.doubts[0].reason);
  if (status == STATUS_UNKNOWN)
    return g_strdup_printf(
        "Whether memory keeps growing is not known from this run of %s, because %s.", run.text,
        growth->evidence.doubts[0].reason);
  if (!growth->grown_bytes)
    return g_strdup_printf("Nothing keeps growing in this run of %s.", run.text);
  return g_strdup_printf("Memory hardly grows: by %s in this run of %s, beside a peak of %s.",
                         grown.text, run.text, format_bytes(growth->largest_peak).text);
}

void growth_print(const Growth *growth, View *view) {
  g_autofree char *finding = growth_finding(growth);
  status_print_finding(&growth->evidence, finding);
  view_print_caveats(view);
  for (size_t i = 0; i < growth->sites.count; i++)
    print_site(view, growth, &growth->sites.sites[i], i + 1);
  print_heading("Next");
  if (growth->sites.cut) view_print_command(view, "growth", "--limit 0", "every site");
  if (growth->sites.count) {
    view_print_command(view, "leaks", "", "whether those blocks are lost or still held");
    view_print_command(view, "graph", "--retainers", "what holds them");
    return;
  }
  view_print_command(view, "fragmentation", "", "what resident memory is made of");
}

static void write_site(View *view, const Growth *growth, const Site *site) {
  GrowthDetail detail = growth_detail(growth, site);
  JsonOut *out = &view->json;
  view_json_open_site(view, site);
  json_out_real(out, "bytes_per_second", detail.bytes_per_second);
  json_out_string(out, "rate",
                  detail.bytes_per_second > 0 ? format_growth_rate(detail.bytes_per_second).text
                                              : NULL);
  json_out_real(out, "bytes_per_allocation", detail.bytes_per_allocation);
  json_out_unsigned(out, "start_ns", analysis_elapsed(view->analysis, detail.start_time));
  json_out_unsigned(out, "end_ns", analysis_elapsed(view->analysis, detail.end_time));
  json_out_unsigned(out, "reached_bytes", detail.reached_bytes);
  json_out_unsigned(out, "live_bytes", detail.live_bytes);
  json_out_unsigned(out, "stacks", detail.stacks);
  growth_write_holders(growth, site, view);
  json_out_array(out, "curve");
  for (size_t i = 0; i < GROWTH_CURVE_POINTS; i++) json_out_unsigned(out, NULL, detail.curve[i]);
  json_out_close(out);
  json_out_close(out);
}

static void write_climb(const Climb *climb, JsonOut *out) {
  if (!climb->kind) {
    json_out_value(out, "unexplained_rise", NULL);
    return;
  }
  json_out_object(out, "unexplained_rise");
  json_out_unsigned(out, "pid", climb->process->pid);
  json_out_unsigned(out, "bytes", climb->bytes);
  json_out_string(out, "row", ledger_row_key(climb->row));
  json_out_bool(out, "steady", climb->kind == CLIMB_STEADY);
  json_out_close(out);
}

void growth_write_json(const Growth *growth, View *view) {
  JsonOut *out = &view->json;
  g_autofree char *finding = growth_finding(growth);
  status_write_json(&growth->evidence, out);
  json_out_string(out, "finding", finding);
  json_out_unsigned(out, "grown_bytes", growth->grown_bytes);
  json_out_real(out, "bytes_per_second", growth->bytes_per_second);
  json_out_unsigned(out, "duration_ns", growth->longest_run);
  write_climb(&growth->climb, out);
  json_out_array(out, "sites");
  for (size_t i = 0; i < growth->sites.count; i++)
    write_site(view, growth, &growth->sites.sites[i]);
  json_out_close(out);
}
