#include "resident/fragmentation_pictures.h"

#include <inttypes.h>

enum { COLUMNS = 64, MAP_LINES = 8, MOST_STRIPS = 16, CHART_LINES = 6, FEWEST_POINTS = 4 };

/* ---- The page map --------------------------------------------------------------------------- */

typedef struct {
  char mark;
  Style style;
} Glyph;

static Glyph glyph_of(const PageCell *cells, uint32_t count, uint64_t cell_bytes) {
  enum { EIGHTHS = 8, DENSE = 7, HALF = 4 };
  uint64_t bytes[FILL_KINDS] = {0};
  for (uint32_t i = 0; i < count; i++)
    for (Fill fill = 0; fill < FILL_KINDS; fill++) bytes[fill] += cells[i].bytes[fill];
  uint64_t resident = bytes[FILL_USED] + bytes[FILL_PINNED] + bytes[FILL_FREE];
  if (!bytes[FILL_USED] && resident * EIGHTHS < count * cell_bytes)
    return (Glyph){' ', STYLE_PLAIN};
  if (!bytes[FILL_USED]) return (Glyph){'.', STYLE_PLAIN};
  uint64_t eighths = bytes[FILL_USED] * EIGHTHS / resident;
  if (eighths >= DENSE) return (Glyph){'#', STYLE_GOOD};
  return eighths >= HALF ? (Glyph){'+', STYLE_PLAIN} : (Glyph){'o', STYLE_BAD};
}

static void print_strip_line(const PageMap *map, const PageStrip *strip, uint32_t first,
                             uint32_t per_glyph) {
  const PageCell *cells = &g_array_index(map->cells, PageCell, strip->first_cell);
  uint32_t end = MIN(strip->cell_count, first + COLUMNS * per_glyph);
  Style current = STYLE_PLAIN;
  printf("  %12" PRIx64 " |", strip->start + first * map->cell_bytes);
  for (uint32_t cell = first; cell < end; cell += per_glyph) {
    Glyph glyph = glyph_of(cells + cell, MIN(per_glyph, end - cell), map->cell_bytes);
    if (glyph.style != current) printf("%s%s", style(STYLE_PLAIN), style(glyph.style));
    current = glyph.style;
    putchar(glyph.mark);
  }
  printf("%s|", style(STYLE_PLAIN));
}

static void print_strip(const Occupancy *occupancy, const PageStrip *strip, uint32_t per_glyph) {
  for (uint32_t first = 0; first < strip->cell_count; first += COLUMNS * per_glyph) {
    print_strip_line(&occupancy->map, strip, first, per_glyph);
    if (first == 0 && occupancy->arenas->len > 1) printf(" arena %u", strip->arena);
    putchar('\n');
  }
}

static int longer_first(const void *a, const void *b) {
  return (int)((const PageStrip *)b)->cell_count - (int)((const PageStrip *)a)->cell_count;
}

void fragmentation_print_page_map(const Occupancy *occupancy) {
  const PageMap *map = &occupancy->map;
  if (!map->strips->len) return;
  g_autoptr(GArray) shown = g_array_copy(map->strips);
  g_array_sort(shown, longer_first);
  g_array_set_size(shown, MIN(shown->len, MOST_STRIPS));
  ranges_sort(shown);
  uint32_t per_glyph = 1;
  while (map->cells->len > per_glyph * COLUMNS * MAP_LINES) per_glyph *= 2;

  printf("\n%sThe heap's pages%s, %s a character\n", style(STYLE_BOLD), style(STYLE_PLAIN),
         format_bytes(per_glyph * map->cell_bytes).text);
  for (guint i = 0; i < shown->len; i++)
    print_strip(occupancy, &g_array_index(shown, PageStrip, i), per_glyph);
  if (shown->len < map->strips->len)
    printf("  and %s\n", format_plural(map->strips->len - shown->len, "smaller region").text);
  print_paragraph(STYLE_DIM, "  # full   + over half live   o mostly free, but pinned   "
                             ". free but resident   (blank) not resident");
}

/* ---- The gap over time ---------------------------------------------------------------------- */

typedef struct {
  uint64_t start, span;
  const Ledger *columns[COLUMNS]; /* Each has the point with the widest gap of its time. */
  uint64_t highest;
} Chart;

static unsigned column_of(const Chart *chart, uint64_t time) {
  double column = (double)excess(time, chart->start) / (double)chart->span * COLUMNS;
  return (unsigned)MIN(column, COLUMNS - 1);
}

static uint64_t weight_of(const Ledger *ledger) {
  return ledger ? ledger->resident_bytes + ledger_gap(ledger) : 0;
}

static Chart plot(const GArray *timeline, uint64_t marked_time) {
  const GapPoint *points = (const GapPoint *)timeline->data;
  uint64_t end = MAX(points[timeline->len - 1].until, marked_time);
  Chart chart = {points->time, .span = excess(end, points->time) + 1};
  for (const GapPoint *point = points; point < points + timeline->len; point++) {
    chart.highest = MAX(chart.highest, point->ledger.resident_bytes);
    for (unsigned i = column_of(&chart, point->time); i <= column_of(&chart, point->until); i++)
      if (weight_of(&point->ledger) >= weight_of(chart.columns[i]))
        chart.columns[i] = &point->ledger;
  }
  for (unsigned i = 1; i < COLUMNS; i++)
    chart.columns[i] = chart.columns[i] ?: chart.columns[i - 1];
  return chart;
}

static char mark_at(const Ledger *ledger, uint64_t height) {
  if (!ledger || height >= ledger->resident_bytes) return ' ';
  if (height < ledger->rows[LEDGER_LIVE]) return '#';
  return height < ledger->rows[LEDGER_LIVE] + ledger_gap(ledger) ? 'o' : '-';
}

static void print_chart_line(const Chart *chart, unsigned line) {
  uint64_t step = chart->highest / CHART_LINES;
  printf("  %12s |", line == CHART_LINES - 1 ? format_bytes(chart->highest).text : "");
  for (unsigned i = 0; i < COLUMNS; i++)
    putchar(mark_at(chart->columns[i], line * step + step / 2));
  puts("|");
}

void fragmentation_print_timeline(const Fragmentation *report) {
  const GArray *timeline = report->subject->timeline;
  if (timeline->len < FEWEST_POINTS) return;
  Chart chart = plot(timeline, report->time);
  printf("\n%sRSS over time%s, estimated\n", style(STYLE_BOLD), style(STYLE_PLAIN));
  for (unsigned line = CHART_LINES; line-- > 0;) print_chart_line(&chart, line);
  unsigned marked = column_of(&chart, report->time);
  printf("  %12s  %*s^%*s  %s\n",
         format_duration(analysis_elapsed(report->analysis, chart.start)).text, (int)marked, "",
         (int)(COLUMNS - 1 - marked), "",
         format_duration(analysis_elapsed(report->analysis, chart.start + chart.span)).text);
  print_paragraph(STYLE_DIM, "  # live   o free but resident   - the rest   ^ this report");
}
