#include "common/file/directory.h"

#include "common/format/container.h"
#include "common/os/sys.h"
#include "common/os/text.h"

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

int directory_open_for_user(int directory, uid_t user) {
  char name[IMAGE_NAME_BYTES];
  Text text = TEXT_IN(name);
  text_add(&text, USER_DIRECTORY_PREFIX);
  text_add_number(&text, user, 10);
  bool made = sys(mkdirat, directory, name, S_IRWXU) == 0;
  int fd = sys_open(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (made && fd >= 0) sys(fchownat, fd, "", user, -1, AT_EMPTY_PATH);
  return fd;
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
