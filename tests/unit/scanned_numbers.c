/* What a real scan stores of numbers that look like pointers: enough for a verdict, and no more. */
#include "harness/harness.h"
#include "read/scan_layout.h"
#include "read/scan_pointers.h"

enum { BYTES_AFTER = 64, WORD = sizeof(uint64_t) };

typedef struct {
  uint64_t address, size, numbers;
} Subject;

static void remember(GHashTable *stored, const Image *image, const ScanInfo *scan) {
  g_autoptr(ScanPointers) pointers = scan_pointers_new(image, scan);
  for (PointerRun run; scan_pointers_next(pointers, &run);)
    for (size_t i = 0; i < run.count; i++)
      g_hash_table_insert(stored, GSIZE_TO_POINTER(run.pointers[i].source),
                          GSIZE_TO_POINTER(run.pointers[i].target));
  cr_assert_not(scan_pointers_failed(pointers));
}

static uint64_t stored_for(GHashTable *stored, Subject subject, uint64_t offset) {
  return GPOINTER_TO_SIZE(
      g_hash_table_lookup(stored, GSIZE_TO_POINTER(subject.numbers + offset * WORD)));
}

static bool is_low(Subject block) { return block.address < UINT64_C(1) << 40; }

static void check_verdicts(GHashTable *stored, Subject block) {
  for (uint64_t offset = 0; offset < block.size + BYTES_AFTER; offset++) {
    uint64_t seen = stored_for(stored, block, offset) - block.address;
    bool in_last_word = offset >= block.size && offset - offset % WORD < block.size;
    if (in_last_word && is_low(block)) continue;
    if ((seen == 0) != (offset == 0) || (seen < block.size) != (offset < block.size))
      cr_assert_fail("byte %lu of %lu is stored as byte %ld", offset, block.size, seen);
  }
}

static void check_blur(GHashTable *stored, Subject block) {
  g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
  for (uint64_t offset = 0; offset < block.size; offset++)
    g_hash_table_add(values, GSIZE_TO_POINTER(stored_for(stored, block, offset)));
  guint most = is_low(block) ? 11 : block.size < 100000 ? 850 : 9000;
  cr_assert_leq(g_hash_table_size(values), most, "a block of %lu bytes has %u values", block.size,
                g_hash_table_size(values));
}

static void check_subject(GHashTable *stored, const char *line) {
  g_auto(GStrv) fields = g_strsplit(line, " ", 0);
  Subject subject = {strtoul(fields[1], NULL, 10), strtoul(fields[2], NULL, 10),
                     strtoul(fields[3], NULL, 10)};
  if (g_str_equal(fields[0], "block")) {
    check_verdicts(stored, subject);
    check_blur(stored, subject);
    return;
  }
  for (uint64_t offset = 0; offset < subject.size; offset++)
    if (stored_for(stored, subject, offset)) cr_assert_fail("byte %lu of: %s", offset, line);
}

Test(scanned_numbers, only_their_block_is_stored) {
  const char *out = assert_ok(RECORD("--", program("scans/numbers"))).out;
  g_autoptr(Image) image = image_open_header(files_matching(RECORDING "/*.lz4")[0], NULL);
  image_read_streams(image);
  const ScanInfo *scan = &g_array_index(image->scans, ScanInfo, 0);
  g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
  remember(stored, image, scan);
  g_auto(GStrv) lines = g_strsplit(out, "\n", 0);
  cr_assert_gt(g_strv_length(lines), 30);
  for (char **line = lines; **line; line++) check_subject(stored, *line);

  g_autoptr(ScanLayout) layout = scan_layout_read(image, scan);
  uint64_t first = strtoul(strchr(out, ' '), NULL, 10);
  cr_assert_eq(layout->epoll_pointers->len, 1);
  cr_assert_eq(g_array_index(layout->epoll_pointers, uint64_t, 0), first + 1);
}
