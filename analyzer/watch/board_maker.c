#include "watch/board_maker.h"

#include "base/text.h"
#include "watch/board_rows.h"

static const Process *choose_process(const GPtrArray *ranked, uint64_t image_id) {
  const Process *running = NULL;
  for (guint i = 0; i < ranked->len; i++) {
    const Process *process = ranked->pdata[i];
    if (process->image->header.image_id == image_id) return process;
    if (!running && process_is_running(process)) running = process;
  }
  return running ?: ranked->pdata[0];
}

static void describe_process(Board *board, const Outlook *outlook, const Process *process) {
  Analysis *analysis = outlook->view->analysis;
  board->pid = process->pid;
  board->trace_path = g_strdup(process->image->path);
  board->start_time = process_start(process).time;
  board->end_time = MAX(process->figures.now.time, process_is_running(process) ? outlook->time : 0);
  board->title =
      g_strdup_printf("%s %s after %s", process_title(process).text, process_ending(process).text,
                      format_duration(board->end_time - board->start_time).text);
  board->resident_bytes = process->figures.rss.resident_bytes;
  board->live = index_totals(analysis, process).live;
  g_auto(Series) resident = index_resident(analysis, process);
  g_autoptr(Levels) levels = index_levels(analysis, process);
  board->resident_readings = span_series_readings(&resident, NULL);
  board->live_readings = span_series_readings(&levels_at(levels, TOTAL_LEVEL)->series, NULL);
}

static void describe_findings(Board *board, const Outlook *outlook) {
  for (size_t i = 0; i < FINDINGS; i++) {
    const Finding *finding = &outlook->overview->findings[i];
    board->findings[i] =
        (BoardFinding){evidence_status(finding->evidence), text_safe(finding->text)};
  }
  g_auto(GStrv) warnings = analysis_warnings(outlook->view->analysis);
  if (*warnings) board->warning = text_safe(*warnings);
}

static char *describe_caveats(const Analysis *analysis) {
  g_autoptr(GString) text = g_string_new(analysis->sampled ? "  Estimated from samples." : "");
  g_autofree char *filter = filter_describe(analysis->filter);
  if (!filter_is_default(analysis->filter)) g_string_append_printf(text, "  Counting %s.", filter);
  return text_safe(text->str);
}

Board *board_new(const Outlook *outlook, BoardQuery query) {
  g_autoptr(GPtrArray) ranked = analysis_ranked(outlook->view->analysis);
  const Process *process = choose_process(ranked, query.image_id);
  Board *board = g_new(Board, 1);
  *board =
      (Board){query, .processes = ranked->len, .caveats = describe_caveats(outlook->view->analysis),
              .rows = g_ptr_array_new_with_free_func(board_row_release)};
  describe_process(board, outlook, process);
  if (query.list == LIST_PROCESSES)
    board_list_processes(board, outlook);
  else
    board_list_stocks(board, outlook, process);
  describe_findings(board, outlook);
  return board;
}
