/* The test's own directory and memory, and small helpers for files and text. */
#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_DIRECTORIES = 16 };

static char *scratch;
static GPtrArray *blocks;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

static void remove_scratch(void) {
  nftw(scratch, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_directory(void) {
  if (scratch) return scratch;
  scratch = g_dir_make_tmp("heapledger-test-XXXXXX", NULL);
  cr_assert(scratch && chdir(scratch) == 0, "cannot make a scratch directory");
  cr_assert_eq(atexit(remove_scratch), 0);
  return scratch;
}

void *until_test_ends(void *block) {
  if (!blocks) blocks = g_ptr_array_new();
  g_ptr_array_add(blocks, block);
  return block;
}

const char *formatted(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return until_test_ends(text);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
  scratch_directory();
  /* Not "w": ext4 waits for the disk when a file is truncated to nothing and written again. */
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  cr_assert(file >= 0 && write(file, bytes, size) == (ssize_t)size &&
                ftruncate(file, (off_t)size) == 0 && close(file) == 0,
            "cannot write %s", path);
}

void write_file(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

char *read_file(const char *path, size_t *size) {
  char *content = NULL;
  cr_assert(g_file_get_contents(path, &content, size, NULL), "cannot read %s", path);
  return until_test_ends(content);
}

const char *const *files_matching(const char *pattern) {
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  const char **paths = until_test_ends(g_new0(const char *, found.gl_pathc + 1));
  for (size_t i = 0; i < found.gl_pathc; i++) paths[i] = formatted("%s", found.gl_pathv[i]);
  globfree(&found);
  return paths;
}

size_t count_files(const char *pattern) { return g_strv_length((char **)files_matching(pattern)); }

void assert_contains(const char *text, const char *wanted) {
  cr_assert(strstr(text, wanted), "no \"%s\" in:\n%.4000s", wanted, text);
}

void assert_lacks(const char *text, const char *unwanted) {
  cr_assert(!strstr(text, unwanted), "\"%s\" is in:\n%.4000s", unwanted, text);
}
