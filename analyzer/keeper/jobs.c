#include "keeper/jobs.h"

#include "index/index.h"

bool job_update_index(const char *directory, uint64_t keep G_GNUC_UNUSED, GError **error) {
  g_autoptr(Analysis) analysis = index_open((const char *[]){directory, NULL}, NULL, error);
  if (analysis) index_update(analysis, NULL);
  return analysis != NULL;
}
