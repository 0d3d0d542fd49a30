/* An open 64-bit ELF file. Neither its path nor its contents are trusted. */
#ifndef HEAPLEDGER_SYMBOLS_ELF_FILE_H
#define HEAPLEDGER_SYMBOLS_ELF_FILE_H

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
  Elf *elf;
  char *path;
  struct stat status;
  int descriptor; /* -1 for an image in memory. libdw finds split DWARF files through it. */
  void *image;
} ElfFile;

/* NULL unless `path` is a regular ELF file. A FIFO or a device is never opened. */
ElfFile *elf_file_open(const char *path);
/* Takes `image`, which is from g_malloc. NULL if it is not ELF. */
ElfFile *elf_file_from_image(void *image, size_t bytes, const char *path);
/* The vdso of the running kernel, or NULL. */
ElfFile *elf_file_open_vdso(void);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

bool elf_file_has_build_id(const ElfFile *file, const void *build_id, size_t bytes);
/* Never NULL. */
const char *elf_file_section_name(const ElfFile *file, Elf_Scn *section);
/* The section of that name, or NULL if there is none or its contents were stripped. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name);
/* What the file has for a segment, or NULL if it is cut short. */
const void *elf_file_segment(const ElfFile *file, const Elf64_Phdr *segment);
/* What is loaded from `address` on, or NULL. `*bytes` is how much. */
const void *elf_file_loaded(const ElfFile *file, uint64_t address, uint64_t *bytes);
/* Where the function that starts at `address` ends at the latest, by the unwind tables. Or 0. */
uint64_t elf_file_function_end(const ElfFile *file, uint64_t address);
bool elf_file_has_dwarf(const ElfFile *file);

#endif
