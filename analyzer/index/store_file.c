#include "index/store_file.h"

#include "base/files.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The recording may be another user's, who could put a link or a FIFO in the index's place. */
enum { OPEN_SAFELY = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

typedef struct {
  char magic[8];
  uint64_t build;
  Extent directory;
  uint64_t checksum; /* Of all before it. */
} Header;

/* The first object is the program, and its notes hold the linker's build id. */
static int hash_notes(struct dl_phdr_info *program, size_t size G_GNUC_UNUSED, void *data) {
  uint64_t *hash = data;
  for (const ElfW(Phdr) *part = program->dlpi_phdr; part < program->dlpi_phdr + program->dlpi_phnum;
       part++)
    for (size_t i = 0; part->p_type == PT_NOTE && i < part->p_memsz; i++)
      *hash = hash_step(*hash, ((const uint8_t *)program->dlpi_addr)[part->p_vaddr + i]);
  return 1;
}

static Header header_for(Extent directory) {
  Header header = {.magic = "hlindex", .directory = directory};
  dl_iterate_phdr(hash_notes, &header.build);
  header.checksum = libdeflate_crc32(0, &header, offsetof(Header, checksum));
  return header;
}

static bool read_header(int fd, Extent *directory) {
  Header found;
  if (pread(fd, &found, sizeof found, 0) != sizeof found) return false;
  Header expected = header_for(found.directory);
  *directory = found.directory;
  return memcmp(&found, &expected, sizeof found) == 0;
}

static bool is_trusted(const StoreFile *file, int fd, struct stat *status) {
  return fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
         (status->st_uid == geteuid() || status->st_uid == 0 || status->st_uid == file->owner);
}

StoreFile store_file_open(const char *directory, uid_t owner) {
  StoreFile file = {.path = g_build_filename(directory, INDEX_FILE_NAME, NULL),
                    .owner = owner,
                    .shelf = EMPTY_SHELF};
  file.new_path = g_strconcat(file.path, ".new", NULL);
  Shelf shelf = {.fd = open(file.path, O_RDWR | OPEN_SAFELY)};
  if (shelf.fd < 0) shelf.fd = open(file.path, O_RDONLY | OPEN_SAFELY);
  struct stat status;
  Extent found;
  /* The size is taken after the header, so that it covers the directory. */
  if (shelf.fd >= 0 && read_header(shelf.fd, &found) && is_trusted(&file, shelf.fd, &status) &&
      found.offset <= (uint64_t)status.st_size && found.bytes <= status.st_size - found.offset) {
    file.shelf = (Shelf){.fd = shelf.fd, .bytes = found.offset + found.bytes};
    file.directory = found;
  } else {
    shelf_clear(&shelf);
  }
  return file;
}

void store_file_clear(StoreFile *file) {
  store_file_abandon(file);
  shelf_clear(&file->shelf);
  g_free(file->path);
  g_free(file->new_path);
}

/* With another link, as `cp -al` makes, the file is another recording's too. */
static bool is_alone_at(const StoreFile *file, const char *path) {
  struct stat opened, named;
  return is_trusted(file, file->shelf.fd, &opened) && lstat(path, &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino && opened.st_nlink == 1;
}

static bool refuse(StoreFile *file, int cause) {
  store_file_abandon(file);
  errno = cause;
  return false;
}

bool store_file_lock(StoreFile *file) {
  if (flock(file->shelf.fd, LOCK_EX | LOCK_NB) != 0) return false;
  file->locked = true;
  Extent directory;
  if (!read_header(file->shelf.fd, &directory) || directory.offset != file->directory.offset)
    return refuse(file, EWOULDBLOCK);
  if (!is_alone_at(file, file->path)) return refuse(file, EMLINK);
  files_before_change();
  /* This drops what a writer that was killed left after the directory. */
  return ftruncate(file->shelf.fd, file->shelf.bytes) == 0 || refuse(file, errno);
}

static bool create_unnamed(StoreFile *file) {
  g_autofree char *directory = g_path_get_dirname(file->path);
  file->shelf.fd = unnamed_file_create(AT_FDCWD, directory);
  file->is_unnamed = file->shelf.fd >= 0;
  return file->is_unnamed;
}

bool store_file_create(StoreFile *file, const StoreFile *old) {
  *file =
      (StoreFile){g_strdup(old->path), g_strdup(old->new_path), old->owner, .shelf = EMPTY_SHELF};
  files_before_change();
  if (!create_unnamed(file))
    file->shelf.fd = open(file->new_path, O_RDWR | O_CREAT | OPEN_SAFELY, S_IRUSR | S_IWUSR);
  int fd = file->shelf.fd;
  if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0) return false;
  file->locked = true;
  if (!file->is_unnamed && !is_alone_at(file, file->new_path)) return refuse(file, EWOULDBLOCK);
  file->is_new = true;
  file->shelf.bytes = sizeof(Header);
  give_to(fd, file->owner);
  return ftruncate(fd, 0) == 0 || refuse(file, errno);
}

static bool put_in_place(const StoreFile *file) {
  if (file->is_unnamed) return unnamed_file_publish(file->shelf.fd, AT_FDCWD, file->path);
  files_before_change();
  return rename(file->new_path, file->path) == 0;
}

bool store_file_publish(StoreFile *file, Extent directory) {
  Header header = header_for(directory);
  if (!write_at(file->shelf.fd, &header, sizeof header, 0)) return refuse(file, errno);
  if (file->is_new && !put_in_place(file)) return refuse(file, errno);
  file->directory = directory;
  file->is_new = false;
  store_file_abandon(file);
  return true;
}

void store_file_abandon(StoreFile *file) {
  if (file->is_new && !file->is_unnamed) unlink(file->new_path);
  /* The next writer would put its own parts in the place of those, with sound checksums. */
  bool has_unpublished_parts = file->shelf.bytes > file->directory.offset + file->directory.bytes;
  if (file->locked && !has_unpublished_parts) flock(file->shelf.fd, LOCK_UN);
  file->is_new = file->locked = false;
}
