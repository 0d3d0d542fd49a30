#include "symbols/elf_file.h"

#include "base/order.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

static ElfFile *elf_file_new(const char *path) {
  elf_version(EV_CURRENT);
  ElfFile *file = g_new0(ElfFile, 1);
  file->path = g_strdup(path);
  file->descriptor = -1;
  return file;
}

static ElfFile *keep_if_valid(ElfFile *file) {
  if (file->elf && elf64_getehdr(file->elf)) return file;
  elf_file_close(file);
  return NULL;
}

/* A build tree can have more programs than the usual soft limit on open files. */
static void allow_many_open_files(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

ElfFile *elf_file_open(const char *path) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return NULL;
  allow_many_open_files();
  ElfFile *file = elf_file_new(path);
  file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  /* Files in /proc are regular too, and some block or lose data when read. Their size is 0. */
  if (file->descriptor >= 0 && fstat(file->descriptor, &file->status) == 0 &&
      S_ISREG(file->status.st_mode) && file->status.st_size > 0)
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
  return keep_if_valid(file);
}

ElfFile *elf_file_from_image(void *image, size_t bytes, const char *path) {
  ElfFile *file = elf_file_new(path);
  file->image = image;
  file->elf = elf_memory(image, bytes);
  return keep_if_valid(file);
}

ElfFile *elf_file_open_vdso(void) {
  const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
  if (!header) return NULL;
  size_t bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
  return elf_file_from_image(g_memdup2(header, bytes), bytes, "[vdso]");
}

void elf_file_close(ElfFile *file) {
  if (!file) return;
  elf_end(file->elf);
  if (file->descriptor >= 0) close(file->descriptor);
  g_free(file->image);
  g_free(file->path);
  g_free(file);
}

bool elf_file_has_build_id(const ElfFile *file, const void *build_id, size_t bytes) {
  const void *found = NULL;
  ssize_t found_bytes = dwelf_elf_gnu_build_id(file->elf, &found);
  return found_bytes > 0 && (size_t)found_bytes == bytes && memcmp(found, build_id, bytes) == 0;
}

const char *elf_file_section_name(const ElfFile *file, Elf_Scn *section) {
  const Elf64_Shdr *header = elf64_getshdr(section);
  size_t names = 0;
  if (!header || elf_getshdrstrndx(file->elf, &names) != 0) return "";
  const char *name = elf_strptr(file->elf, names, header->sh_name);
  return name ? name : "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
    if (g_str_equal(elf_file_section_name(file, section), name))
      return elf64_getshdr(section)->sh_type == SHT_NOBITS ? NULL : section;
  return NULL;
}

const void *elf_file_segment(const ElfFile *file, const Elf64_Phdr *segment) {
  size_t bytes = 0;
  const char *image = elf_rawfile(file->elf, &bytes);
  return image && segment->p_offset <= bytes && segment->p_filesz <= bytes - segment->p_offset
             ? image + segment->p_offset
             : NULL;
}

const void *elf_file_loaded(const ElfFile *file, uint64_t address, uint64_t *bytes) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
    uint64_t within = address - segment.p_vaddr;
    const char *start = elf_file_segment(file, &segment);
    if (segment.p_type != PT_LOAD || within >= segment.p_filesz || !start) continue;
    *bytes = segment.p_filesz - within;
    return start + within;
  }
  return NULL;
}

/* In .eh_frame_hdr, which each counts from. */
typedef struct __attribute__((packed)) {
  int32_t start, entry;
} UnwindRow;

static int compare_rows(const void *left, const void *right) {
  return ORDER_OF(((const UnwindRow *)left)->start, ((const UnwindRow *)right)->start);
}

uint64_t elf_file_function_end(const ElfFile *file, uint64_t address) {
  static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                  DW_EH_PE_datarel | DW_EH_PE_sdata4};
  enum { HEADER_BYTES = sizeof usual + 2 * sizeof(uint32_t) };
  Elf_Scn *section = elf_file_section(file, ".eh_frame_hdr");
  const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
  if (!data || !data->d_buf || data->d_size < HEADER_BYTES + sizeof(UnwindRow) ||
      memcmp(data->d_buf, usual, sizeof usual) != 0)
    return 0;
  uint64_t base = elf64_getshdr(section)->sh_addr;
  size_t count = (data->d_size - HEADER_BYTES) / sizeof(UnwindRow);
  const UnwindRow *rows = (const void *)((const char *)data->d_buf + HEADER_BYTES);
  UnwindRow wanted = {(int32_t)(address - base), 0};
  const UnwindRow *row = bsearch(&wanted, rows, count, sizeof *row, compare_rows);
  if (!row) return 0;
  if (row + 1 < rows + count) return base + (uint64_t)row[1].start;
  const Elf64_Shdr *code = elf64_getshdr(elf_file_section(file, ".text"));
  return code ? code->sh_addr + code->sh_size : 0;
}

bool elf_file_has_dwarf(const ElfFile *file) {
  return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}
