#include "cli/record_preload.h"

#include "base/text.h"
#include "common/format/container.h"

#include <errno.h>
#include <unistd.h>

#define SEPARATORS ": "

/* It lies beside this program in a build tree, and in the library directory once installed. */
char *record_find_library(GError **error) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", error);
  if (!program) return NULL;
  g_autofree char *directory = g_path_get_dirname(program);
  g_autofree char *beside = g_build_filename(directory, RECORDER_NAME, NULL);
  g_autofree char *installed = g_canonicalize_filename(BIN_TO_LIB "/" RECORDER_NAME, directory);
  if (access(beside, R_OK) == 0) return g_steal_pointer(&beside);
  if (access(installed, R_OK) == 0) return g_steal_pointer(&installed);
  fail(error, "cannot find the recorder at '%s' or '%s'", beside, installed);
  return NULL;
}

/* LD_PRELOAD has no way to quote a separator, so such a path is given through a link. */
static char *preloadable_path(const char *library, GError **error) {
  if (!strpbrk(library, SEPARATORS)) return g_strdup(library);
  g_autofree char *directory = g_dir_make_tmp("heapledger-XXXXXX", error);
  if (!directory) return NULL;
  g_autofree char *link = g_build_filename(directory, RECORDER_NAME, NULL);
  if (strpbrk(link, SEPARATORS))
    fail(error, "cannot preload '%s' or a link in TMPDIR: both have a space or a colon", library);
  else if (symlink(library, link) != 0)
    fail(error, "cannot make the link '%s': %s", link, g_strerror(errno));
  else
    return g_steal_pointer(&link);
  rmdir(directory);
  return NULL;
}

bool record_set_preload(bool wanted, GError **error) {
  g_autofree char *library = record_find_library(error);
  g_autofree char *path = library ? preloadable_path(library, error) : NULL;
  if (!path) return false;

  g_autoptr(GString) list = g_string_new(wanted ? path : "");
  g_auto(GStrv) entries = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", SEPARATORS, 0);
  for (char **entry = entries; *entry; entry++)
    if (**entry && strcmp(text_base_name(*entry), RECORDER_NAME) != 0)
      g_string_append_printf(list, "%s%s", list->len ? ":" : "", *entry);
  if (list->len)
    g_setenv("LD_PRELOAD", list->str, true);
  else
    g_unsetenv("LD_PRELOAD");
  return true;
}
