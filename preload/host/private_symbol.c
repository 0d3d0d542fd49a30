#include "host/private_symbol.h"

#include "common/os/elf_sections.h"
#include "common/os/sys.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct {
  const char *start;
  uint64_t bytes;
} File;

static const void *part_of(File file, uint64_t offset, uint64_t bytes) {
  return offset <= file.bytes && bytes <= file.bytes - offset ? file.start + offset : NULL;
}

static uint64_t search_table(File file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                             const char *name) {
  const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
  const char *names = part_of(file, strings->sh_offset, strings->sh_size);
  size_t name_bytes = strlen(name) + 1;
  for (size_t i = 0; symbols && names && i < table->sh_size / sizeof *symbols; i++) {
    const Elf64_Sym *symbol = &symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
        symbol->st_name + name_bytes <= strings->sh_size &&
        memcmp(names + symbol->st_name, name, name_bytes) == 0)
      return symbol->st_value;
  }
  return 0;
}

static uint64_t search_file(int fd, const char *name) {
  Elf64_Ehdr header = {0};
  Elf64_Shdr table = {0};
  Elf64_Shdr strings = {0};
  /* It is another file if the program was started through the loader, or an emulator. */
  if (!elf_read_header(fd, &header) ||
      header.e_entry + _r_debug.r_map->l_addr != getauxval(AT_ENTRY) ||
      !elf_read_section(fd, ".symtab", &table) || !elf_read_section(fd, ".strtab", &strings))
    return 0;
  long bytes = sys(lseek, fd, 0, SEEK_END);
  long start = sys(mmap, NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
  if (start < 0) return 0;
  uint64_t offset =
      search_table((File){(const char *)start, (uint64_t)bytes}, &table, &strings, name);
  sys(munmap, start, bytes);
  return offset;
}

void *find_private_function(const char *name) {
  int fd = sys_open(AT_FDCWD, "/proc/self/exe", O_RDONLY);
  if (fd < 0) return NULL;
  uint64_t offset = search_file(fd, name);
  sys(close, fd);
  return offset ? (void *)(_r_debug.r_map->l_addr + offset) : NULL;
}
