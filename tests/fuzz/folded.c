/* The input is the content of a fold (see support/folded.h), which gets valid pieces around it. */
#include "support/folded.h"
#include "support/fuzz.h"

#include "index/store.h"
#include "read/folded_layout.h"

#include <string.h>
#include <unistd.h>

#define DIRECTORY "folded"

/* Returns the size of the file. */
static size_t write_pieces(const char *path, const FoldedHeader *header, const uint8_t *content,
                           size_t size) {
  static FoldedPiece piece;
  g_autoptr(GByteArray) file = g_byte_array_new();
  if (header) g_byte_array_append(file, (const uint8_t *)header, sizeof *header);
  for (size_t done = 0; done < size; done += piece.head.raw_bytes) {
    piece.head.raw_bytes = MIN(size - done, ARCHIVE_PIECE_BYTES);
    piece.head.packed_bytes =
        ZSTD_compress(piece.packed, sizeof piece.packed, content + done, piece.head.raw_bytes, 1);
    piece.head.checksum = folded_piece_checksum(&piece);
    g_byte_array_append(file, (const uint8_t *)&piece, sizeof piece.head + piece.head.packed_bytes);
  }
  fuzz_write(path, file->len ? file->data : content, file->len);
  return file->len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FoldedInput input;
  if (size < sizeof input) return 0;
  memcpy(&input, data, sizeof input);
  data += sizeof input;
  size -= sizeof input;
  size_t main_bytes = MIN(input.main_bytes, size);
  mkdir(DIRECTORY, S_IRWXU);
  unlink(DIRECTORY "/" INDEX_FILE_NAME);
  FoldedHeader header = {.version = FOLDED_VERSION,
                         .id = 1,
                         .generation = 1,
                         .ended_bytes = write_pieces(DIRECTORY "/" ENDED_FILE_NAME, NULL,
                                                     data + main_bytes, size - main_bytes),
                         .list_offset = input.list_offset,
                         .list_bytes = main_bytes - input.list_offset};
  memcpy(header.magic, FOLDED_MAGIC, sizeof header.magic);
  header.checksum = folded_header_checksum(&header);
  write_pieces(DIRECTORY "/" FOLDED_FILE_NAME, &header, data, main_bytes);
  fuzz_report(DIRECTORY, input.report + size);
  return 0;
}
