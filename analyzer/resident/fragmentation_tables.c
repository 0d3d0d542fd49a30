#include "resident/fragmentation_tables.h"

#include "base/text.h"

#include <inttypes.h>

enum { CELL_COLUMNS = 12, MOST_ROWS = 10 };

/* Classes with less than this share of their table's bytes are left to --json. */
enum { SMALLEST_SHARE = 100 };

/* `titles` head the columns of figures, and `last` the text that follows them. */
static void print_header(const char *heading, const char *const *titles, const char *last) {
  printf("\n%s%s%s\n%s", style(STYLE_BOLD), heading, style(STYLE_PLAIN), style(STYLE_DIM));
  for (; *titles; titles++) printf("%*s", CELL_COLUMNS, *titles);
  printf("%s%s%s\n", *last ? "  " : "", last, style(STYLE_PLAIN));
}

#define TITLES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_bytes(uint64_t bytes) { printf("%*s", CELL_COLUMNS, format_bytes(bytes).text); }
static void print_count(uint64_t count) { printf("%*s", CELL_COLUMNS, format_count(count).text); }

static size_t columns_after(size_t cells) { return view_columns() - cells * CELL_COLUMNS - 2; }

static void end_row(size_t cells, const char *text) {
  g_autofree char *fitted = text_fit(text, columns_after(cells));
  printf("%s%s\n", *text ? "  " : "", fitted);
}

static void print_rest(guint count, const char *noun) {
  if (count > MOST_ROWS) printf("  and %s\n", format_plural(count - MOST_ROWS, noun).text);
}

static char *name_threads(const Analysis *analysis, const GArray *threads) {
  GString *names = g_string_new(NULL);
  if (threads->len > 1) g_string_printf(names, "%u: ", threads->len);
  for (guint i = 0; i < MIN(threads->len, MOST_ROWS); i++) {
    const Thread *thread = analysis_thread(analysis, g_array_index(threads, Utid, i));
    g_string_append_printf(names, "%s%u %s", i ? ", " : "", thread->tid, thread->name);
  }
  return g_string_free(names, FALSE);
}

static int larger_arena_first(const void *a, const void *b) {
  uint64_t first = occupancy_arena_bytes(*(OccupancyArena *const *)a);
  uint64_t second = occupancy_arena_bytes(*(OccupancyArena *const *)b);
  return (first < second) - (first > second);
}

void fragmentation_print_arenas(const Fragmentation *report) {
  const GArray *arenas = report->occupancy->arenas;
  if (arenas->len < 2 || report->occupancy->ledger.blind) return;
  OccupancyArena *all = (OccupancyArena *)arenas->data;
  g_autoptr(GPtrArray) ranked = g_ptr_array_new();
  for (guint i = 0; i < arenas->len; i++) g_ptr_array_add(ranked, &all[i]);
  g_ptr_array_sort(ranked, larger_arena_first);
  const char *const *titles = TITLES("arena", "live", "pinned", "trimmable", "kept");
  print_header("By arena", titles, "threads");
  for (guint i = 0; i < MIN(ranked->len, MOST_ROWS); i++) {
    const OccupancyArena *arena = ranked->pdata[i];
    printf("%*s", CELL_COLUMNS,
           arena->is_pymalloc ? "Python's"
           : arena == all     ? "0 (main)"
                              : format_count(arena - all).text);
    print_bytes(arena->rows[LEDGER_LIVE]);
    print_bytes(arena->rows[LEDGER_PINNED] + arena->rows[LEDGER_PYMALLOC]);
    print_bytes(arena->rows[LEDGER_TRIMMABLE]);
    print_bytes(arena->rows[LEDGER_KEPT]);
    g_autofree char *threads = name_threads(report->analysis, arena->threads);
    end_row(g_strv_length((char **)titles), threads);
  }
  print_rest(ranked->len, "smaller arena");
}

void fragmentation_print_pools(const Fragmentation *report) {
  const GArray *pools = report->occupancy->pools;
  if (!pools->len) return;
  const char *const *titles = TITLES("backing", "resident", "live in it", "blocks");
  print_header("The program's own pools, whose backing counts above as in use", titles, "pool");
  for (guint i = 0; i < MIN(pools->len, MOST_ROWS); i++) {
    const OccupancyPool *pool = &g_array_index(pools, OccupancyPool, i);
    print_bytes(pool->backing_bytes);
    print_bytes(pool->resident_bytes);
    print_bytes(pool->amount.bytes);
    print_count(pool->amount.blocks);
    end_row(g_strv_length((char **)titles), analysis_heap(report->analysis, pool->heap)->name);
  }
  print_rest(pools->len, "smaller pool");
}

static uint64_t class_weight(const SizeClass *class) {
  return class->resident_bytes + class->overhead_bytes + class->pinned_bytes;
}

void fragmentation_print_sizes(const Occupancy *occupancy) {
  uint64_t whole = 0;
  for (unsigned i = 0; i < SIZE_CLASSES; i++) whole += class_weight(&occupancy->sizes[i]);
  if (!whole || occupancy->ledger.blind) return;
  print_header("By size", TITLES("up to", "blocks", "requested", "resident", "overhead", "pins"),
               "");
  for (unsigned i = 0; i < SIZE_CLASSES; i++) {
    const SizeClass *class = &occupancy->sizes[i];
    if (class_weight(class) <= whole / SMALLEST_SHARE) continue;
    print_bytes(size_class_limit(i));
    print_count(class->amount.blocks);
    print_bytes(class->amount.bytes);
    print_bytes(class->resident_bytes);
    print_bytes(class->overhead_bytes);
    print_bytes(class->pinned_bytes);
    putchar('\n');
  }
}

void fragmentation_print_gaps(const Occupancy *occupancy) {
  if (!occupancy->largest_gap_resident_bytes) return;
  print_header("Free gaps", TITLES("up to", "gaps", "free", "resident"), "");
  for (unsigned i = 0; i < SIZE_CLASSES; i++) {
    const GapClass *class = &occupancy->gaps[i];
    if (class->resident_bytes <= ledger_gap(&occupancy->ledger) / SMALLEST_SHARE) continue;
    print_bytes(size_class_limit(i));
    print_count(class->count);
    print_bytes(class->bytes);
    print_bytes(class->resident_bytes);
    putchar('\n');
  }
  printf("  The largest is %s at %" PRIx64 ", with %s resident.\n",
         format_bytes(range_bytes(occupancy->largest_gap)).text, occupancy->largest_gap.start,
         format_bytes(occupancy->largest_gap_resident_bytes).text);
}

void fragmentation_print_resident_sites(const Fragmentation *report, View *view) {
  if (!report->resident.count) return;
  const char *const *titles = TITLES("resident", "requested");
  size_t cells = g_strv_length((char **)titles);
  print_header("Resident by site", titles, "site");
  for (size_t i = 0; i < report->resident.count; i++) {
    const Site *site = &report->resident.sites[i];
    const char *heap = site->kind == HEAP_MMAP ? "[mmap] " : "";
    g_autofree char *line = view_stack_line(view, site->stack, columns_after(cells) - strlen(heap));
    print_bytes(site->weight);
    print_bytes(site->amount.bytes);
    printf("  %s%s\n", heap, line);
    if (view->full_stacks) view_print_stack(view, site->stack, (int)(cells * CELL_COLUMNS + 4));
  }
}

void fragmentation_print_categories(const Fragmentation *report) {
  const GArray *categories = report->occupancy->categories;
  if (!categories->len) return;
  const char *const *titles = TITLES("resident", "requested");
  print_header("Resident by category", titles, "category");
  for (guint i = 0; i < MIN(categories->len, MOST_ROWS); i++) {
    const OccupancyCategory *category = &g_array_index(categories, OccupancyCategory, i);
    print_bytes(category->resident_bytes);
    print_bytes(category->amount.bytes);
    end_row(g_strv_length((char **)titles),
            category_at(report->analysis->categories, category->id)->path);
  }
  print_rest(categories->len, "other");
}
