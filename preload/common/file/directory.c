#include "common/file/directory.h"

#include "common/format/container.h"
#include "common/os/sys.h"
#include "common/os/text.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static long make_with_parents(char *path) {
  long result = sys(mkdirat, AT_FDCWD, path, S_IRWXU);
  if (result != -ENOENT) return result;
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    sys(mkdirat, AT_FDCWD, path, S_IRWXU);
    *slash = '/';
  }
  return sys(mkdirat, AT_FDCWD, path, S_IRWXU);
}

int directory_open(char *path, bool chose) {
  long made = make_with_parents(path);
  struct stat entry = {0};
  long found = sys(newfstatat, AT_FDCWD, path, &entry, AT_SYMLINK_NOFOLLOW);
  if (found < 0) return (int)(made < 0 ? made : found);

  bool trusted = made == 0 || entry.st_uid == (uid_t)sys(geteuid) || (chose && entry.st_uid == 0);
  bool is_link = S_ISLNK(entry.st_mode);
  if (is_link && !(chose && trusted)) return -ELOOP;
  if (!chose && !trusted) return -EEXIST;
  return sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY | (is_link ? 0 : O_NOFOLLOW));
}

/* Ours may be one that another process of ours is about to give away. */
static bool is_only_for(int fd, uid_t user) {
  struct stat status = {0};
  return sys(fstat, fd, &status) == 0 && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
         (status.st_uid == user || status.st_uid == (uid_t)sys(geteuid));
}

void user_directory_name(char name[IMAGE_NAME_BYTES], uid_t user, uint64_t container) {
  Text text = text_in(name, IMAGE_NAME_BYTES);
  text_add(&text, USER_DIRECTORY_PREFIX);
  text_add_number(&text, user, 10);
  if (!container) return;
  text_add(&text, ".");
  text_add_number(&text, container, 10);
}

int directory_open_for_user(int directory, uid_t user, uint64_t container) {
  char name[IMAGE_NAME_BYTES];
  user_directory_name(name, user, container);
  bool made = sys(mkdirat, directory, name, S_IRWXU) == 0;
  int fd = sys_open(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (fd < 0) return fd;
  if (!is_only_for(fd, user)) {
    sys(close, fd);
    return -EEXIST;
  }
  if (made) sys(fchownat, fd, "", user, -1, AT_EMPTY_PATH);
  return fd;
}

static bool has_mode(const char *path, mode_t wanted) {
  struct stat status = {0};
  return sys(newfstatat, AT_FDCWD, path, &status, 0) == 0 && status.st_mode & wanted;
}

bool path_is_open_to_all(const char *path) {
  char way[PATH_MAX];
  Text text = TEXT_IN(way);
  for (const char *letter = path; *letter; letter++) {
    text_add_bytes(&text, letter, 1);
    if (*letter == '/' && !has_mode(way, S_IXOTH)) return false;
  }
  return has_mode(path, S_IROTH);
}

static long copy_file(const char *path, int to) {
  char piece[PATH_MAX];
  int from = sys_open(AT_FDCWD, path, O_RDONLY);
  if (from < 0) return from;
  long error = 0;
  for (long done = 0, bytes = 1; bytes && !error; done += bytes) {
    bytes = sys(pread64, from, piece, sizeof piece, done);
    error = bytes < 0 ? bytes : sys_write_all(to, piece, (size_t)bytes);
  }
  sys(close, from);
  return error;
}

/* The directory may be another user's, so no link is followed. Only it keeps others out. */
int directory_add_recorder(int directory, const char *library) {
  enum { OPEN_FOLDER = 0755, OPEN_FILE = 0644 };
  long error = sys(mkdirat, directory, RECORDER_FOLDER, S_IRWXU);
  if (error) return error == -EEXIST ? 0 : (int)error;
  int folder = sys_open(directory, RECORDER_FOLDER, O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0) return folder;
  int fd = directory_create_file(folder, RECORDER_NAME, O_WRONLY);
  error = fd < 0 ? fd : copy_file(library, fd);
  if (!error) error = sys(fchmod, fd, OPEN_FILE) ?: sys(fchmod, folder, OPEN_FOLDER);
  if (fd >= 0) sys(close, fd);
  sys(close, folder);
  if (error) directory_remove_recorder(directory);
  return (int)error;
}

void directory_remove_recorder(int directory) {
  int folder = sys_open(directory, RECORDER_FOLDER, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0) return;
  sys(unlinkat, folder, RECORDER_NAME, 0);
  sys(close, folder);
  sys(unlinkat, directory, RECORDER_FOLDER, AT_REMOVEDIR);
}

int directory_create_file(int directory, const char *name, int flags) {
  int fd = sys_open(directory, name, flags | O_CREAT | O_EXCL);
  if (fd >= 0) sys(fchmod, fd, S_IRUSR | S_IWUSR); /* Whatever the program's umask is. */
  return fd;
}

void image_file_name(char name[IMAGE_NAME_BYTES], int pid, unsigned number, const char *suffix) {
  Text text = text_in(name, IMAGE_NAME_BYTES);
  text_add_number(&text, (uint64_t)pid, 10);
  text_add(&text, ".");
  text_add_number(&text, number, 10);
  text_add(&text, suffix);
}

int directory_create_trace(int directory, int pid, unsigned *number) {
  for (*number = 1;; ++*number) {
    char name[IMAGE_NAME_BYTES];
    image_file_name(name, pid, *number, TRACE_SUFFIX);
    int fd = directory_create_file(directory, name, O_WRONLY | O_APPEND);
    if (fd != -EEXIST) return fd;
  }
}
