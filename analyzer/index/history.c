#include "index/history.h"

#define FOR_EACH_ACCOUNT(account, history)                                                         \
  for (Account *account = (history)->accounts; account < (history)->accounts + HEAP_KINDS;         \
       account++)                                                                                  \
    if (account->windows)

History *history_new(const Process *process) {
  History *history = g_new(History, 1);
  *history = (History){.gaps = gaps_new(),
                       .resident = span_series_new(process),
                       .marks = marks_new(),
                       .scans = g_array_new(false, true, sizeof(Point)),
                       .spawns = g_array_new(false, true, sizeof(Notice))};
  return history;
}

void history_free(History *history) {
  FOR_EACH_ACCOUNT(account, history) account_clear(account);
  gaps_free(history->gaps);
  series_clear(&history->resident);
  marks_free(history->marks);
  g_array_unref(history->scans);
  g_array_unref(history->spawns);
  g_free(history);
}

void history_note(History *history, const Pages *pages, const ProcessState *state,
                  const Note *note) {
  const Figures *figures = &state->figures;
  gaps_note(history->gaps, pages, state, note);
  switch (note->kind) {
  case NOTE_TIME:
    FOR_EACH_ACCOUNT(account, history) account_read_levels(account);
    break;
  case NOTE_RSS:
    span_series_add(&history->resident, (Reading){note->time, figures->rss.resident_bytes});
    break;
  case NOTE_MARK: marks_add(history->marks, note->name, figures->now); break;
  case NOTE_SPAWN: g_array_append_val(history->spawns, *note->spawn); break;
  default: break;
  }
}

void history_scan(History *history, const Pages *pages, const ProcessState *state,
                  const Scan *scan) {
  g_array_set_size(history->scans, scan->number - 1);
  g_array_append_val(history->scans, state->figures.now);
  gaps_scan(history->gaps, pages, state, scan);
}

void history_finish(History *history, const Pages *pages, const ProcessState *state) {
  FOR_EACH_ACCOUNT(account, history) account_finish(account);
  gaps_end(history->gaps, pages, state);
}

void notices_archive(GArray *notices, Analysis *analysis, Archive *archive) {
  uint32_t count = archive_count(archive, notices->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(notices, i + 1);
    Notice *notice = &g_array_index(notices, Notice, i);
    notice->kind = archive_count(archive, archive->loading ? 0 : notice->kind);
    ARCHIVE(archive, notice->code);
    ARCHIVE(archive, notice->pid);
    analysis_archive_name(analysis, archive, &notice->text);
  }
}

void history_archive(History *history, const ProcessState *state, Archive *archive) {
  for (Account *account = history->accounts; account < history->accounts + HEAP_KINDS; account++) {
    if (!archive_count(archive, account->windows != NULL)) continue;
    if (archive->loading) *account = account_new(state, false);
    account_archive(account, archive);
  }
  gaps_archive(history->gaps, archive);
  span_series_archive(&history->resident, archive);
  marks_archive(history->marks, state->analysis, archive);
  archive_shaped_array(archive, history->scans, point_shape());
  notices_archive(history->spawns, state->analysis, archive);
}
