/* The second replay, which stops for a census at the moment that the survey chose. */
#include "resident/fragmentation.h"

#include "resident/fragmentation_advice.h"

typedef struct Visitor Visitor;

typedef struct {
  GHashTable *reports; /* From Process * to Fragmentation * */
  size_t limit;
  Visitor *current;
} Visit;

struct Visitor {
  Visit *visit;
  Visitor *outer;
  PageTally *tally;
  Fragmentation *report; /* NULL unless one is wanted and still to be made. */
  CensusOptions options;
  const Live *live;
};

static const CensusSite *row_of(const Fragmentation *report, size_t row) {
  return &g_array_index(report->census->sites, CensusSite, row);
}

CensusSite fragmentation_site_facts(const Fragmentation *report, const Site *site) {
  CensusSite sum = {site->process, site->stack, .amount = site->amount};
  for (size_t i = 0; i < site->part_count; i++) {
    const CensusSite *part = row_of(report, site->parts[i].row);
    if (part->stack == site->stack) sum.neighbour = part->neighbour;
    sum.heap = part->heap;
    sum.resident_bytes += part->resident_bytes;
    sum.pinned_on_pages += part->pinned_on_pages;
    sum.pinned_beneath += part->pinned_beneath;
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
  for (size_t row = 0; row < report->census->sites->len; row++) {
    const CensusSite *site = row_of(report, row);
    SitePart part = {site->process, site->stack, site->heap, site->amount, .row = row};
    if ((part.weight = site->pinned_on_pages + site->pinned_beneath))
      site_list_add(&report->pinning, part);
    if ((part.weight = site->resident_bytes)) site_list_add(&report->resident, part);
  }
  site_list_rank(&report->pinning, report->analysis->code, limit);
  site_list_rank(&report->resident, report->analysis->code, limit);
}

static void warn_if_blind(const Fragmentation *report) {
  const Process *process = report->subject->process;
  if (!report->census->ledger.blind) return;
  const char *reason =
      process_sampled(process) ? "was sampled" : "has blocks that were not recorded";
  if (report->census->ledger.unknown_layout)
    reason = "has a glibc whose arenas were not understood";
  warnings_add(report->analysis->warnings,
               "%s %s, so its free memory and who pins it cannot be known.",
               process_title(process).text, reason);
}

static void make_report(Visitor *visitor, HeapShape *shape) {
  Fragmentation *report = g_steal_pointer(&visitor->report);
  report->time = shape->time;
  report->census = census_take(shape, &visitor->options);
  rank_sites(report, visitor->visit->limit);
  fragmentation_advise(report, shape, visitor->tally->most_occupied * PAGE);
  warn_if_blind(report);
  heap_shape_free(shape);
}

static void make_estimate(Visitor *visitor, const Process *process, const Live *live) {
  const GapPoint *point = &visitor->report->subject->point;
  if (visitor->tally->trims < point->trims) page_tally_trim(visitor->tally);
  make_report(visitor,
              heap_shape_estimate(process, live, visitor->tally, point->budget, point->until));
}

static void *on_begin(void *self, const Process *process, const Live *live) {
  Visit *visit = self;
  Visitor *outer = visit->current;
  Visitor *visitor = visit->current = g_new(Visitor, 1);
  *visitor = (Visitor){visit, outer, page_tally_new(process, outer ? outer->tally : NULL),
                       .report = g_hash_table_lookup(visit->reports, process)};
  if (visitor->report)
    visitor->options = (CensusOptions){visitor->report->analysis, neighbours_new(),
                                       .backings = g_hash_table_new(NULL, NULL)};
  visitor->live = live;
  return visitor;
}

static void on_end(void *state, const Process *process, const Live *live) {
  Visitor *visitor = state;
  if (visitor->report) make_estimate(visitor, process, live);
  visitor->visit->current = visitor->outer;
  page_tally_free(visitor->tally);
  neighbours_free(visitor->options.neighbours);
  g_clear_pointer(&visitor->options.backings, g_hash_table_unref);
  g_free(visitor);
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  (void)process;
  page_tally_add(((Visitor *)state)->tally, block);
}

static void on_release_inherited(void *state, const Process *process, const Block *block) {
  Visitor *visitor = state;
  if (visitor->report && block->heap == HEAP_MALLOC && !page_tally_is_direct(visitor->tally, block))
    neighbours_add(visitor->options.neighbours, block, process->time);
  page_tally_remove(visitor->tally, block);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  (void)release;
  on_release_inherited(state, process, block);
}

/* Several moments can share a position, before and after a trim. */
static void on_note(void *state, const Process *process, const Note *note) {
  (void)process;
  Visitor *visitor = state;
  const Fragmentation *report = visitor->report;
  if (note->kind == NOTE_TRIM && (!report || visitor->tally->trims < report->subject->point.trims))
    page_tally_trim(visitor->tally);
  if (note->kind == NOTE_BACKING && report)
    g_hash_table_insert(visitor->options.backings,
                        GUINT_TO_POINTER(live_slot(visitor->live, note->block)),
                        GUINT_TO_POINTER(note->heap));
}

static void on_scan(void *state, const Process *process, const Live *live, const Scan *scan) {
  Visitor *visitor = state;
  const Fragmentation *report = visitor->report;
  if (!report || report->subject->scan != scan->number) return;
  HeapShape *shape = heap_shape_measure(report->analysis, process, live, scan);
  if (shape) {
    make_report(visitor, shape);
    return;
  }
  warnings_add(report->analysis->warnings, "Scan %u of %s is not whole, so its RSS is estimated.",
               scan->number, process_title(process).text);
  make_estimate(visitor, process, live);
}

static void on_moment(void *state, const Process *process, const Live *live, size_t index) {
  (void)index;
  if (((Visitor *)state)->report) make_estimate(state, process, live);
}

static void free_report(void *element) {
  Fragmentation *report = element;
  census_free(report->census);
  site_list_clear(&report->pinning);
  site_list_clear(&report->resident);
  g_free(report->moment);
  g_free(report);
}

static void take_censuses(Analysis *analysis, const GPtrArray *reports, size_t limit) {
  g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);
  g_autofree Moment *moments = g_new(Moment, reports->len);
  g_autoptr(GPtrArray) processes = g_ptr_array_new();
  size_t count = 0;
  for (guint i = 0; i < reports->len; i++) {
    const ProcessSurvey *subject = ((Fragmentation *)reports->pdata[i])->subject;
    g_hash_table_insert(by_process, (void *)subject->process, reports->pdata[i]);
    g_ptr_array_add(processes, (void *)subject->process);
    if (!subject->scan)
      moments[count++] =
          (Moment){MOMENT_POSITION, subject->point.position, .upid = subject->process->upid};
  }
  Observer observer = {.self = &(Visit){by_process, .limit = limit},
                       .with_ancestors = true,
                       .unfiltered = true,
                       .begin = on_begin,
                       .end = on_end,
                       .allocate = on_allocate,
                       .release = on_release,
                       .release_inherited = on_release_inherited,
                       .note = on_note,
                       .scan = on_scan,
                       .moments = moments,
                       .moment_count = count,
                       .moment = on_moment};
  replay_some(analysis, processes, &observer, 1);
}

GPtrArray *fragmentation_find(Analysis *analysis, const Survey *survey, size_t processes,
                              size_t limit) {
  g_autoptr(GPtrArray) subjects = survey_ranked(survey);
  GPtrArray *reports = g_ptr_array_new_with_free_func(free_report);
  for (guint i = 0; i < MIN(subjects->len, processes); i++) {
    Fragmentation *report = g_new(Fragmentation, 1);
    *report = (Fragmentation){analysis, subjects->pdata[i],
                              .moment = survey_describe_moment(survey, subjects->pdata[i])};
    g_ptr_array_add(reports, report);
  }
  take_censuses(analysis, reports, limit);
  /* A file that is deleted or cut between the replays leaves its process with no census. */
  for (guint i = reports->len; i-- > 0;)
    if (!((Fragmentation *)reports->pdata[i])->census) g_ptr_array_remove_index(reports, i);
  return reports;
}
