#include "symbols/inflate.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

enum { DEFLATE_BEST_RATIO = 1032, ZSTD_BEST_RATIO = 32768, SECTION_ALIGNMENT = 8 };
enum { COMPRESSED_BY_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack. */

static const char *const NEEDED_SECTIONS[] = {
    ".gnu_debugaltlink",  ".debug_abbrev",
    ".debug_addr",        ".debug_aranges",
    ".debug_info",        ".debug_line",
    ".debug_line_str",    ".debug_ranges",
    ".debug_rnglists",    ".debug_str",
    ".debug_str_offsets", ".debug_types",
    ".debug_sup",         NULL,
};

static const Elf64_Chdr *compression_of(Elf_Scn *section) {
  return section ? elf64_getchdr(section) : NULL;
}

static bool is_plausible(Elf_Scn *section, const Elf64_Chdr *header) {
  uint64_t ratio = header->ch_type == ELFCOMPRESS_ZLIB ? DEFLATE_BEST_RATIO : ZSTD_BEST_RATIO;
  return header->ch_size / ratio <= elf64_getshdr(section)->sh_size;
}

/* What the file holds for a section that goes into the image, or NULL. */
static const Elf_Data *needed_data(const ElfFile *file, Elf_Scn *section) {
  size_t names = 0;
  elf_getshdrstrndx(file->elf, &names);
  bool needed = elf_ndxscn(section) == names ||
                g_strv_contains(NEEDED_SECTIONS, elf_file_section_name(file, section));
  const Elf_Data *data = needed ? elf_rawdata(section, NULL) : NULL;
  return data && data->d_buf ? data : NULL;
}

/* Fills in the image's section headers, which keep their numbers. Returns the image's size, or 0.
 */
static size_t lay_out(const ElfFile *file, Elf64_Shdr *headers, size_t count) {
  size_t end = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
  for (size_t i = 1; i < count; i++) {
    Elf_Scn *section = elf_getscn(file->elf, i);
    if (!needed_data(file, section)) continue;
    const Elf64_Chdr *compressed = compression_of(section);
    headers[i] = *elf64_getshdr(section);
    if (compressed) {
      if (!is_plausible(section, compressed)) return 0;
      headers[i].sh_size = compressed->ch_size;
      headers[i].sh_flags &= ~(Elf64_Xword)SHF_COMPRESSED;
    }
    headers[i].sh_offset = (end + SECTION_ALIGNMENT - 1) / SECTION_ALIGNMENT * SECTION_ALIGNMENT;
    end = headers[i].sh_offset + headers[i].sh_size;
  }
  return end;
}

static bool inflate_zlib(const char *in, size_t in_bytes, char *out, size_t out_bytes) {
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  if (!decompressor) return false;
  enum libdeflate_result result =
      libdeflate_zlib_decompress(decompressor, in, in_bytes, out, out_bytes, NULL);
  libdeflate_free_decompressor(decompressor);
  return result == LIBDEFLATE_SUCCESS;
}

static bool inflate_into(const Elf64_Chdr *header, const Elf_Data *data, char *out) {
  const char *in = (const char *)data->d_buf + sizeof *header;
  size_t packed_size = data->d_size - sizeof *header;
  if (header->ch_type == ELFCOMPRESS_ZLIB)
    return inflate_zlib(in, packed_size, out, header->ch_size);
  return header->ch_type == COMPRESSED_BY_ZSTD &&
         ZSTD_decompress(out, header->ch_size, in, packed_size) == header->ch_size;
}

static bool copy_sections(const ElfFile *file, const Elf64_Shdr *headers, size_t count,
                          char *image) {
  for (size_t i = 1; i < count; i++) {
    Elf_Scn *section = elf_getscn(file->elf, i);
    const Elf_Data *data = needed_data(file, section);
    if (!data) continue;
    char *out = image + headers[i].sh_offset;
    const Elf64_Chdr *compressed = compression_of(section);
    if (!compressed)
      memcpy(out, data->d_buf, headers[i].sh_size);
    else if (!inflate_into(compressed, data, out))
      return false;
  }
  return true;
}

static ElfFile *make_image(const ElfFile *file, Elf64_Ehdr header, Elf64_Shdr *sections) {
  size_t bytes = lay_out(file, sections, header.e_shnum);
  char *image = g_try_malloc(bytes);
  if (!image || !copy_sections(file, sections, header.e_shnum, image)) {
    g_free(image);
    return NULL;
  }
  header.e_phoff = header.e_phnum = 0;
  header.e_shoff = sizeof header;
  memcpy(image, &header, sizeof header);
  memcpy(image + header.e_shoff, sections, header.e_shnum * sizeof *sections);
  return elf_file_from_image(image, bytes, file->path);
}

Compression debug_compression(const ElfFile *file) {
  Compression found = COMPRESSION_NONE;
  for (const char *const *name = NEEDED_SECTIONS; *name; name++) {
    const Elf64_Chdr *header = compression_of(elf_file_section(file, *name));
    if (header && header->ch_type != ELFCOMPRESS_ZLIB) return COMPRESSION_OTHER;
    if (header) found = COMPRESSION_ZLIB;
  }
  return found;
}

ElfFile *inflate_debug_sections(const ElfFile *file) {
  const Elf64_Ehdr *header = elf64_getehdr(file->elf);
  g_autofree Elf64_Shdr *sections = g_new0(Elf64_Shdr, header->e_shnum);
  return sections ? make_image(file, *header, sections) : NULL;
}
