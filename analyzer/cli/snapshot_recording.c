#include "cli/snapshot_recording.h"

#include "base/text.h"
#include "common/settings/settings.h"

static char *unused_name(const Untraced *process) {
  const char *program = text_base_name(process->program);
  char *name = g_strdup_printf("heapledger.%s.%d", program, process->pid);
  for (unsigned number = 2; g_file_test(name, G_FILE_TEST_EXISTS); number++) {
    g_free(name);
    name = g_strdup_printf("heapledger.%s.%d.%u", program, process->pid, number);
  }
  return name;
}

bool snapshot_recording_make(RecordDirectory *directory, const char *given, const Untraced *first,
                             GError **error) {
  g_autofree char *name = given ? g_strdup(given) : unused_name(first);
  g_autofree char *variable = g_strconcat(VARIABLE_OUTPUT "=", name, NULL);
  if (settings_read((char *[]){variable, NULL}, first->program))
    return fail(error, "the path '%s' is too long", name);
  if (!given) settings.given_directory = NULL;
  if (record_directory_make(directory, error)) return true;
  record_directory_undo(directory);
  directory->fd = -1;
  return false;
}

const char *snapshot_recording_path(void) {
  return settings.given_directory ?: text_base_name(settings.directory);
}
