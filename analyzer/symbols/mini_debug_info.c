#include "symbols/mini_debug_info.h"

#include <lzma.h>

enum {
  USUAL_RATIO = 8,
  MOST_RATIO = 512, /* No table of symbols shrinks so much. */
  MOST_DECODER_BYTES = 256 << 20,
};

ElfFile *mini_debug_info_open(const ElfFile *file) {
  Elf_Scn *section = elf_file_section(file, ".gnu_debugdata");
  const Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
  if (!packed || !packed->d_buf) return NULL;
  for (size_t ratio = USUAL_RATIO; ratio <= MOST_RATIO; ratio *= USUAL_RATIO) {
    size_t room = packed->d_size * ratio, taken = 0, bytes = 0;
    uint64_t limit = MOST_DECODER_BYTES;
    g_autofree uint8_t *image = g_try_malloc(room);
    if (!image) break;
    lzma_ret result = lzma_stream_buffer_decode(&limit, 0, NULL, packed->d_buf, &taken,
                                                packed->d_size, image, &bytes, room);
    if (result == LZMA_OK) return elf_file_from_image(g_steal_pointer(&image), bytes, file->path);
    if (result != LZMA_BUF_ERROR) break;
  }
  return NULL;
}
