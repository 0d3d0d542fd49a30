/* The lz4 command must take every chunk that we write, however well it compresses. */
#include "common/file/chunk.h"
#include "harness/harness.h"

static uint8_t raw[WRITTEN_CHUNK_BYTES];
static uint8_t packed[CHUNK_BOUND(WRITTEN_CHUNK_BYTES)];

static LZ4F_cctx *begin_with_noise(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (size_t i = 0; i < sizeof raw; i++) raw[i] = (uint8_t)g_rand_int(random);
  LZ4F_cctx *context = NULL;
  LZ4F_createCompressionContext(&context, LZ4F_VERSION);
  return context;
}

static void assert_decodes(const GByteArray *file, size_t bytes) {
  write_bytes("chunks.lz4", file->data, file->len);
  assert_lacks(assert_ok(RUN("lz4", "-d", "chunks.lz4", "chunks")).err, "undecodable");
  size_t decoded = 0;
  read_file("chunks", &decoded);
  cr_assert_eq(decoded, bytes);
}

Test(chunk, the_lz4_command_reads_blocks_that_barely_compress) {
  require_command("lz4");
  g_autoptr(GByteArray) file = g_byte_array_new();
  LZ4F_cctx *context = begin_with_noise();
  size_t total = 0;
  /* Some 270 zeros just make up for what lz4 adds to a block of noise. */
  for (size_t zeros = 240; zeros < 300; zeros += 2) {
    memset(raw, 0, zeros);
    Chunk chunk = {STREAM_FIRST_SCAN, total, raw, sizeof raw};
    g_byte_array_append(file, packed, chunk_pack(context, packed, &chunk));
    total += sizeof raw;
  }
  LZ4F_freeCompressionContext(context);
  assert_decodes(file, total);
}

Test(chunk, noise_is_stored_for_a_while_and_then_compression_is_tried_again) {
  require_command("lz4");
  enum { CHUNKS = 40 };
  g_autoptr(GByteArray) file = g_byte_array_new();
  LZ4F_cctx *context = begin_with_noise();
  unsigned left_to_store = 0;
  for (size_t i = 0; i < CHUNKS; i++) {
    Chunk chunk = {STREAM_FIRST_EVENTS, i * sizeof raw, raw, sizeof raw};
    size_t bytes = chunk_pack_if_worthwhile(context, packed, &chunk, &left_to_store);
    g_byte_array_append(file, packed, bytes);
    if (i == 0) cr_expect_gt(left_to_store, 0);
    if (i >= CHUNKS / 2) cr_expect(bytes < sizeof raw / 10 && !left_to_store);
    memset(raw, 0, sizeof raw);
  }
  LZ4F_freeCompressionContext(context);
  assert_decodes(file, CHUNKS * sizeof raw);
}
