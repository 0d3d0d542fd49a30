#include "attach/family.h"

#include "base/proc_text.h"
#include "control/target.h"

#include <stdlib.h>
#include <sys/stat.h>

struct Family {
  GHashTable *members, *recordings;
  GHashTable *elders; /* The processes from before it, or NULL. */
};

static GHashTable *list_processes(void) {
  GHashTable *pids = g_hash_table_new(NULL, NULL);
  g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_ascii_isdigit(*name)) g_hash_table_add(pids, GINT_TO_POINTER(strtol(name, NULL, 10)));
  return pids;
}

Family *family_new(bool has_orphans) {
  Family *family = g_new(Family, 1);
  *family = (Family){g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     has_orphans ? list_processes() : NULL};
  return family;
}

void family_free(Family *family) {
  g_hash_table_unref(family->members);
  g_hash_table_unref(family->recordings);
  g_clear_pointer(&family->elders, g_hash_table_unref);
  g_free(family);
}

/* What tells its recording from any other, by whatever path; or NULL. */
static char *recording_of(int pid) {
  g_autoptr(Target) target = target_open(pid, NULL);
  g_autofree char *directory = target ? target_directory(target) : NULL;
  struct stat status;
  if (!directory || stat(directory, &status) != 0) return NULL;
  return g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

void family_add(Family *family, int pid) {
  g_hash_table_add(family->members, GINT_TO_POINTER(pid));
  char *recording = recording_of(pid);
  if (recording) g_hash_table_add(family->recordings, recording);
}

static int parent_of(int pid) {
  g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
  g_autofree char *status = proc_text(directory, "status", NULL);
  return proc_status_number(status, "\nPPid:");
}

static bool may_belong(const Family *family, int pid) {
  if (family->elders && !g_hash_table_contains(family->elders, GINT_TO_POINTER(pid))) return true;
  while (pid && !g_hash_table_contains(family->members, GINT_TO_POINTER(pid))) pid = parent_of(pid);
  return pid != 0;
}

GArray *family_discover(Family *family) {
  GArray *found = g_array_new(false, false, sizeof(int));
  g_autoptr(GHashTable) all = list_processes();
  g_autoptr(GList) pids = g_hash_table_get_keys(all);
  for (const GList *item = pids; item; item = item->next) {
    int pid = GPOINTER_TO_INT(item->data);
    if (g_hash_table_contains(family->members, item->data) || !may_belong(family, pid)) continue;
    g_autofree char *recording = recording_of(pid);
    if (!recording || !g_hash_table_contains(family->recordings, recording)) continue;
    g_hash_table_add(family->members, item->data);
    g_array_append_val(found, pid);
  }
  return found;
}
