#include "cli/record_directory.h"

#include "common/settings/settings.h"
#include "control/trace_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool refuse(GError **error, const char *reason) {
  return fail(error, "cannot record into '%s': %s", settings.given_directory ?: settings.directory,
              reason);
}

bool holds_recording(const char *path) {
  g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_str_has_suffix(name, TRACE_SUFFIX) || g_str_equal(name, FOLDED_FILE_NAME)) return true;
  return false;
}

bool record_directory_make(RecordDirectory *directory, GError **error) {
  directory->made = access(settings.directory, F_OK) != 0;
  directory->fd = directory_open(settings.directory, settings.given_directory != NULL);
  if (directory->fd == -ELOOP) return refuse(error, "it is a symbolic link that you did not make");
  if (directory->fd < 0) return refuse(error, g_strerror(-directory->fd));
  if (holds_recording(settings.directory))
    return refuse(error, "it holds an earlier recording; remove that or choose another with -o");
  return faccessat(directory->fd, ".", W_OK | X_OK, 0) == 0 || refuse(error, g_strerror(errno));
}

bool record_directory_note_untraced(RecordDirectory *directory, const char *path, char **command,
                                    Obstacle obstacle, GError **error) {
  g_autofree char *executable = g_canonicalize_filename(path, NULL);
  Header header = {.executable = executable, .arguments = command, .obstacle = obstacle};
  header_identify(&header);
  End end = {.reason = END_UNTRACED, .time_ns = header.start_ns};

  unsigned number = 0;
  int fd = directory_create_trace(directory->fd, header.pid, &number);
  if (fd < 0) return refuse(error, g_strerror(-fd));
  image_file_name(directory->note, header.pid, number, TRACE_SUFFIX);
  bool written = trace_write_header(fd, &header) && trace_write_end(fd, &end);
  return (close(fd) == 0 && written) || refuse(error, g_strerror(errno));
}

void record_directory_undo(RecordDirectory *directory) {
  if (directory->fd < 0) return;
  if (directory->note[0]) unlinkat(directory->fd, directory->note, 0);
  if (!holds_recording(settings.directory)) unlinkat(directory->fd, QUOTA_FILE_NAME, 0);
  close(directory->fd);
  if (directory->made) rmdir(settings.directory);
}
