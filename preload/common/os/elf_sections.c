#include "common/os/elf_sections.h"

#include "common/os/sys.h"

#include <string.h>

enum { NAME_BYTES = 32 };

static bool read_at(int fd, void *item, size_t bytes, uint64_t offset) {
  return sys(pread64, fd, item, bytes, offset) == (long)bytes;
}

bool elf_read_header(int fd, Elf64_Ehdr *header) { return read_at(fd, header, sizeof *header, 0); }

static bool read_numbered(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
  return read_at(fd, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

bool elf_read_section(int fd, const char *name, Elf64_Shdr *section) {
  Elf64_Ehdr header = {0};
  Elf64_Shdr names = {0};
  char found[NAME_BYTES] = "";
  size_t bytes = strlen(name) + 1;
  if (bytes > sizeof found || !elf_read_header(fd, &header) ||
      !read_numbered(fd, &header, header.e_shstrndx, &names))
    return false;
  for (size_t i = 0; i < header.e_shnum && read_numbered(fd, &header, i, section); i++)
    if (section->sh_type != SHT_NOBITS &&
        read_at(fd, found, bytes, names.sh_offset + section->sh_name) &&
        memcmp(found, name, bytes) == 0)
      return true;
  return false;
}
