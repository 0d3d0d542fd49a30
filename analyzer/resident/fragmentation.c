
#include "resident/fragmentation.h"

#include "resident/fragmentation_advice.h"

static const OccupancySite *row_of(const Fragmentation *report, size_t row) {
  return &g_array_index(report->occupancy->sites, OccupancySite, row);
}

OccupancySite fragmentation_site_facts(const Fragmentation *report, const Site *site) {
  OccupancySite sum = {site->process, site->stack, .amount = site->amount};
  for (size_t i = 0; i < site->part_count; i++) {
    const OccupancySite *part = row_of(report, site->parts[i].row);
    if (part->stack == site->stack) sum.neighbour = part->neighbour;
    sum.heap = part->heap;
    sum.resident_bytes += part->resident_bytes;
    sum.pinned_on_pages += part->pinned_on_pages;
    sum.pinned_beneath += part->pinned_beneath;
    sum.pinned_in_pymalloc += part->pinned_in_pymalloc;
    sum.age_ns += part->age_ns;
    sum.neighbour_bytes += part->neighbour_bytes;
    sum.neighbour_byte_ns += part->neighbour_byte_ns;
  }
  return sum;
}

bool fragmentation_site_is_own_neighbour(const Fragmentation *report, const Site *site) {
  Code *code = report->analysis->code;
  StackId neighbour = fragmentation_site_facts(report, site).neighbour.stack;
  return code_same_source(code, neighbour) == code_same_source(code, site->stack);
}

static void rank_sites(Fragmentation *report, size_t limit) {
  for (size_t row = 0; row < report->occupancy->sites->len; row++) {
    const OccupancySite *site = row_of(report, row);
    SitePart part = {site->process, site->stack,          site->heap,        site->amount,
                     .row = row,    .order = site->order, .heap = site->heap};
    if ((part.weight = site->pinned_on_pages + site->pinned_beneath))
      site_list_add(&report->pinning, part);
    if ((part.weight = site->resident_bytes)) site_list_add(&report->resident, part);
  }
  site_list_rank(&report->pinning, report->analysis->code, limit);
  site_list_rank(&report->resident, report->analysis->code, limit);
}

static void warn_if_blind(const Fragmentation *report) {
  const Process *process = report->subject->process;
  if (!report->occupancy->ledger.blind || process_has_unknown_blocks(process)) return;
  warnings_add(report->analysis->warnings,
               "%s %s, so its free memory and who pins it cannot be known.",
               process_title(process).text, why_blind(process, &report->occupancy->ledger).what);
}

static HeapShape *find_shape(Analysis *analysis, const Choice *subject) {
  const GapPoint *gap = &subject->point;
  Point point = gap->point;
  bool has_scan =
      subject->scan && index_scan_point(analysis, subject->process, subject->scan, &point);
  const ProcessState *state = index_visit(analysis, subject->process, point);
  if (has_scan) {
    Scan scan = process_scan(subject->process, subject->scan);
    HeapShape *shape = heap_shape_measure(state, &scan);
    if (shape) return shape;
    warnings_add(analysis->warnings, "Scan %u of %s is not whole, so its RSS is estimated.",
                 scan.number, process_title(subject->process).text);
  }
  return heap_shape_estimate(state, index_pages(analysis)->tally, gap->budget, gap->until);
}

static const Choice *stand_in_for(Analysis *analysis, const Choice *folded) {
  const Ledger *ledger = &folded->point.ledger;
  g_autofree char *consequence = g_strdup_printf(
      "this is the best of the moments that are left. RSS %s was %s, of which about %s was free",
      folded->words, format_bytes(ledger->resident_bytes).text,
      format_bytes(ledger_gap(ledger)).text);
  analysis_warn_of_fold(analysis, folded->process, consequence);
  return folded->stand_in;
}

Fragmentation *fragmentation_new(Analysis *analysis, const Choice *subject, const GapEvidence *gaps,
                                 size_t limit) {
  if (subject->stand_in) subject = stand_in_for(analysis, subject);
  analysis_warn_if_cut_off(analysis, subject->process);
  g_autoptr(HeapShape) shape = find_shape(analysis, subject);
  const Pages *pages = index_pages(analysis);
  Fragmentation *report = g_new(Fragmentation, 1);
  *report = (Fragmentation){
      analysis, subject, gaps, shape->time,
      .occupancy = occupancy_take(shape, &(OccupancyOptions){.neighbours = pages->neighbours})};
  rank_sites(report, limit);
  fragmentation_advise(report, shape, pages->tally->most_occupied * pages->tally->page);
  warn_if_blind(report);
  return report;
}

void fragmentation_free(Fragmentation *report) {
  occupancy_free(report->occupancy);
  site_list_clear(&report->pinning);
  site_list_clear(&report->resident);
  g_free(report);
}
