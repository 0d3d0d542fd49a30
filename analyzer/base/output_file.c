#include "base/output_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile unfinished_path;

static void remove_and_die(int number) {
  if (unfinished_path) unlink(unfinished_path);
  raise(number);
}

static void remove_on_signals(const char *path) {
  static const int FATAL[] = {SIGHUP, SIGINT, SIGTERM};
  unfinished_path = path;
  struct sigaction removal = {.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND}, current;
  for (size_t i = 0; i < G_N_ELEMENTS(FATAL); i++)
    if (sigaction(FATAL[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
      sigaction(FATAL[i], &removal, NULL);
}

bool is_same_file(const char *path, const char *other) {
  struct stat a, b;
  return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

/* `earlier` is the file that it will replace, whose permissions it takes, or NULL. A new file is as
 * private as the recording, since it holds the same command lines. */
static FILE *open_temporary(OutputFile *output, const struct stat *earlier) {
  g_autofree char *directory = g_path_get_dirname(output->path);
  g_autofree char *path = g_build_filename(directory, ".heapledger-XXXXXX", NULL);
  int mode = earlier ? (int)(earlier->st_mode & ACCESSPERMS) : S_IRUSR | S_IWUSR;
  int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, mode);
  if (descriptor < 0) return NULL;
  output->temporary = g_steal_pointer(&path);
  remove_on_signals(output->temporary);
  return fdopen(descriptor, "w");
}

static FILE *open_stream(OutputFile *output, const char *path) {
  if (g_str_equal(path, "-") || is_same_file(path, "/dev/stdout")) return stdout;
  struct stat earlier;
  if (stat(path, &earlier) != 0) return errno == ENOENT ? open_temporary(output, NULL) : NULL;
  if (!S_ISREG(earlier.st_mode)) return fopen(path, "we");
  return access(path, W_OK) == 0 ? open_temporary(output, &earlier) : NULL;
}

static bool fail_to_write(const OutputFile *output, GError **error) {
  return fail(error, "cannot write %s: %s", output->path, g_strerror(errno));
}

OutputFile *output_file_open(const char *path, GError **error) {
  OutputFile *output = g_new0(OutputFile, 1);
  if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) output->path = realpath(path, NULL);
  if (!output->path) output->path = g_strdup(path);
  output->file = open_stream(output, path);
  if (output->file) return output;
  fail_to_write(output, error);
  output_file_free(output);
  return NULL;
}

bool output_file_commit(OutputFile *output, GError **error) {
  if (fflush(output->file) != 0 || ferror(output->file)) return fail_to_write(output, error);
  if (!output->temporary) return true;
  if (fsync(fileno(output->file)) != 0 || rename(output->temporary, output->path) != 0)
    return fail_to_write(output, error);
  unfinished_path = NULL;
  g_clear_pointer(&output->temporary, g_free);
  return true;
}

void output_file_free(OutputFile *output) {
  if (!output) return;
  if (output->file && output->file != stdout) fclose(output->file);
  if (output->temporary) unlink(output->temporary);
  unfinished_path = NULL;
  g_free(output->temporary);
  g_free(output->path);
  g_free(output);
}
