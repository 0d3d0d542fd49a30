#include "resident/fragmentation.h"

static const char *const advice_keys[ADVICE_KINDS] = {
    [ADVICE_TRIM] = "malloc_trim",
    [ADVICE_ARENA_MAX] = "arena_max",
    [ADVICE_MMAP_THRESHOLD] = "mmap_threshold",
    [ADVICE_NO_HUGE_PAGES] = "no_huge_pages",
    [ADVICE_POOL] = "pool",
    [ADVICE_UNMIX] = "unmix",
};

static void write_known(JsonOut *out, const char *key, uint64_t value, bool known) {
  if (known)
    json_out_unsigned(out, key, value);
  else
    json_out_string(out, key, NULL);
}

static void write_moment(const Fragmentation *report, JsonOut *out) {
  json_out_object(out, "moment");
  json_out_string(out, "description", report->subject->words);
  json_out_unsigned(out, "time_ns", analysis_elapsed(report->analysis, report->time));
  write_known(out, "snapshot", report->subject->scan, report->subject->scan);
  json_out_close(out);
}

static void write_totals(const Occupancy *occupancy, JsonOut *out) {
  const Ledger *ledger = &occupancy->ledger;
  bool glibc_seen = ledger->glibc && !ledger->blind;
  json_out_bool(out, "measured", ledger->measured);
  json_out_bool(out, "glibc", ledger->glibc);
  json_out_encoded(out, "healthy",
                   ledger->blind || ledger->overclaimed_bytes
                       ? "null"
                       : (ledger_is_healthy(ledger) ? "true" : "false"));
  json_out_unsigned(out, "resident_bytes", ledger->resident_bytes);
  write_known(out, "live_bytes", ledger->live_bytes, !ledger->no_blocks);
  write_known(out, "trimmable_bytes", ledger->rows[LEDGER_TRIMMABLE], !ledger->blind);
  json_out_unsigned(out, "unexplained_bytes", ledger->rows[LEDGER_UNEXPLAINED]);
  write_known(out, "overclaimed_bytes", ledger->overclaimed_bytes, ledger->measured);
  write_known(out, "gap_bytes", ledger_gap(ledger), !ledger->blind);
  json_out_unsigned(out, "untouched_bytes", ledger->untouched_bytes);
  write_known(out, "swapped_bytes", ledger->swapped_bytes, ledger->measured);
  write_known(out, "arena_top_bytes", occupancy->top_bytes, glibc_seen);
  write_known(out, "tcache_bytes", occupancy->cached_bytes, glibc_seen && occupancy->caches_known);
  write_known(out, "beneath_tcache_bytes", occupancy->beneath_cache_bytes,
              glibc_seen && occupancy->caches_known);
  write_known(out, "lazily_freed_bytes", occupancy->lazily_freed_bytes, ledger->measured);
  write_known(out, "huge_page_bytes", occupancy->huge_bytes, ledger->measured);
}

static void write_rows(const Ledger *ledger, JsonOut *out) {
  json_out_array(out, "ledger");
  for (LedgerRow row = 0; row < LEDGER_ROWS; row++) {
    if (!ledger_has_row(ledger, row)) continue;
    json_out_object(out, NULL);
    json_out_string(out, "key", ledger_row_key(row));
    json_out_string(out, "title", ledger_row_title(ledger, row));
    json_out_unsigned(out, "bytes", ledger->rows[row]);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_pinning(const Fragmentation *report, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "pinning");
  for (size_t i = 0; i < report->pinning.count; i++) {
    const Site *site = &report->pinning.sites[i];
    OccupancySite facts = fragmentation_site_facts(report, site);
    view_json_open_site(view, site);
    json_out_unsigned(out, "pinned_bytes", site->weight);
    json_out_unsigned(out, "pinned_on_pages_bytes", facts.pinned_on_pages);
    json_out_unsigned(out, "pinned_beneath_bytes", facts.pinned_beneath);
    json_out_unsigned(out, "mean_age_ns", occupancy_site_age(&facts));
    write_known(out, "neighbour_lifetime_ns", occupancy_site_neighbour_lifetime(&facts),
                facts.neighbour_bytes > 0);
    view_json_stack(view, "neighbour_stack", facts.neighbour.stack);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_advice(const Fragmentation *report, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "advice");
  for (const Advice *advice = report->advice; advice < report->advice + report->advice_count;
       advice++) {
    g_autofree char *text = fragmentation_advice_text(advice, view);
    json_out_object(out, NULL);
    json_out_string(out, "kind", advice_keys[advice->kind]);
    json_out_unsigned(out, "bytes", advice->bytes);
    json_out_string(out, "text", text);
    if (advice->site) view_json_stack(view, "stack", advice->site->stack);
    if (advice->site) json_out_bool(out, "needs_trim", advice->needs_trim);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_resident_sites(const Fragmentation *report, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "resident_sites");
  for (size_t i = 0; i < report->resident.count; i++) {
    const Site *site = &report->resident.sites[i];
    view_json_open_site(view, site);
    json_out_unsigned(out, "resident_bytes", site->weight);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_categories(const Fragmentation *report, JsonOut *out) {
  json_out_array(out, "categories");
  for (guint i = 0; i < report->occupancy->categories->len; i++) {
    const OccupancyCategory *category =
        &g_array_index(report->occupancy->categories, OccupancyCategory, i);
    json_out_object(out, NULL);
    json_out_string(out, "path", category_at(report->analysis->categories, category->id)->path);
    view_json_amount(out, category->amount);
    json_out_unsigned(out, "resident_bytes", category->resident_bytes);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_threads(const Analysis *analysis, const GArray *threads, JsonOut *out) {
  json_out_array(out, "threads");
  for (guint i = 0; i < threads->len; i++) {
    const Thread *thread = analysis_thread(analysis, g_array_index(threads, Utid, i));
    json_out_object(out, NULL);
    json_out_unsigned(out, "tid", thread->tid);
    json_out_string(out, "name", thread->name);
    json_out_close(out);
  }
  json_out_close(out);
}

void fragmentation_write_rows(const Ledger *ledger, const uint64_t *rows, size_t count,
                              JsonOut *out) {
  for (LedgerRow row = 0; row < count; row++) {
    g_autofree char *key = g_strconcat(ledger_row_key(row), "_bytes", NULL);
    if (ledger_has_row(ledger, row)) json_out_unsigned(out, key, rows[row]);
  }
}

static void write_arenas(const Fragmentation *report, JsonOut *out) {
  const Occupancy *occupancy = report->occupancy;
  json_out_array(out, "arenas");
  for (guint i = 0; occupancy->ledger.glibc && i < occupancy->arenas->len; i++) {
    const OccupancyArena *arena = &g_array_index(occupancy->arenas, OccupancyArena, i);
    json_out_object(out, NULL);
    json_out_unsigned(out, "arena", i);
    json_out_bool(out, "pymalloc", arena->is_pymalloc);
    fragmentation_write_rows(&occupancy->ledger, arena->rows, LEDGER_HEAP_ROWS, out);
    write_threads(report->analysis, arena->threads, out);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_pools(const Fragmentation *report, JsonOut *out) {
  json_out_array(out, "pools");
  for (guint i = 0; i < report->occupancy->pools->len; i++) {
    const OccupancyPool *pool = &g_array_index(report->occupancy->pools, OccupancyPool, i);
    json_out_object(out, NULL);
    json_out_string(out, "name", analysis_heap(report->analysis, pool->heap)->name);
    view_json_amount(out, pool->amount);
    json_out_unsigned(out, "backing_bytes", pool->backing_bytes);
    json_out_unsigned(out, "resident_bytes", pool->resident_bytes);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_size_classes(const Occupancy *occupancy, JsonOut *out) {
  json_out_array(out, "size_classes");
  for (unsigned i = 0; i < SIZE_CLASSES; i++) {
    const SizeClass *class = &occupancy->sizes[i];
    if (!class->amount.blocks) continue;
    json_out_object(out, NULL);
    json_out_unsigned(out, "up_to", size_class_limit(i));
    view_json_amount(out, class->amount);
    json_out_unsigned(out, "resident_bytes", class->resident_bytes);
    json_out_unsigned(out, "overhead_bytes", class->overhead_bytes);
    json_out_unsigned(out, "pinned_bytes", class->pinned_bytes);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_gaps(const Occupancy *occupancy, JsonOut *out) {
  json_out_array(out, "gaps");
  for (unsigned i = 0; i < SIZE_CLASSES; i++) {
    const GapClass *class = &occupancy->gaps[i];
    if (!class->count) continue;
    json_out_object(out, NULL);
    json_out_unsigned(out, "up_to", size_class_limit(i));
    json_out_unsigned(out, "count", class->count);
    json_out_unsigned(out, "bytes", class->bytes);
    json_out_unsigned(out, "resident_bytes", class->resident_bytes);
    json_out_close(out);
  }
  json_out_close(out);
  json_out_object(out, "largest_gap");
  json_out_unsigned(out, "address", occupancy->largest_gap.start);
  json_out_unsigned(out, "bytes", range_bytes(occupancy->largest_gap));
  json_out_unsigned(out, "resident_bytes", occupancy->largest_gap_resident_bytes);
  json_out_close(out);
}

static void write_strip(const PageMap *map, const PageStrip *strip, JsonOut *out) {
  static const char *const fill_keys[FILL_KINDS] = {"used", "pinned", "free"};
  const PageCell *cells = &g_array_index(map->cells, PageCell, strip->first_cell);
  json_out_object(out, NULL);
  json_out_unsigned(out, "start", strip->start);
  json_out_unsigned(out, "end", strip->end);
  json_out_unsigned(out, "arena", strip->arena);
  for (Fill fill = 0; fill < FILL_KINDS; fill++) {
    json_out_array(out, fill_keys[fill]);
    for (uint32_t i = 0; i < strip->cell_count; i++)
      json_out_unsigned(out, NULL, cells[i].bytes[fill]);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_page_map(const PageMap *map, JsonOut *out) {
  json_out_object(out, "page_map");
  json_out_unsigned(out, "cell_bytes", map->cell_bytes);
  json_out_array(out, "strips");
  for (guint i = 0; i < map->strips->len; i++)
    write_strip(map, &g_array_index(map->strips, PageStrip, i), out);
  json_out_close(out);
  json_out_close(out);
}

static void write_timeline(const Fragmentation *report, JsonOut *out) {
  json_out_array(out, "timeline");
  for (guint i = 0; i < report->subject->timeline->len; i++) {
    const GapPoint *point = &g_array_index(report->subject->timeline, GapPoint, i);
    json_out_object(out, NULL);
    json_out_unsigned(out, "time_ns", analysis_elapsed(report->analysis, point->time));
    json_out_unsigned(out, "resident_bytes", point->ledger.resident_bytes);
    json_out_unsigned(out, "live_bytes", point->ledger.live_bytes);
    write_known(out, "gap_bytes", ledger_gap(&point->ledger), !point->ledger.blind);
    json_out_close(out);
  }
  json_out_close(out);
}

void fragmentation_write_json(const Fragmentation *report, View *view) {
  JsonOut *out = &view->json;
  g_autofree char *finding = fragmentation_finding(report, view);
  status_write_json(&report->gaps->evidence, out);
  json_out_string(out, "finding", finding);
  json_out_unsigned(out, "pid", report->subject->process->pid);
  json_out_unsigned(out, "upid", report->subject->process->upid);
  write_moment(report, out);
  write_totals(report->occupancy, out);
  write_rows(&report->occupancy->ledger, out);
  write_pinning(report, view);
  write_advice(report, view);
  write_resident_sites(report, view);
  write_categories(report, out);
  write_arenas(report, out);
  write_pools(report, out);
  write_size_classes(report->occupancy, out);
  write_gaps(report->occupancy, out);
  write_page_map(&report->occupancy->map, out);
  write_timeline(report, out);
}
