#include "html/troubles.h"

ProcessTrouble *troubles_by_process(const Overview *overview) {
  ProcessTrouble *troubles = g_new0(ProcessTrouble, overview->analysis->processes->len);
  FOR_EACH_LEAKED_ROW(row, overview->leaks)
    troubles[row->process->upid].lost_bytes += row->amount.bytes;
  const SiteList *grown = &overview->growth->sites;
  const SitePart *parts = grown->parts.items;
  for (size_t i = 0; overview->growth->evidence.trouble_bytes && i < grown->part_count; i++)
    troubles[parts[i].process->upid].grown_bytes += parts[i].amount.bytes;
  return troubles;
}
