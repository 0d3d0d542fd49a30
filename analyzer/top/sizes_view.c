#include "top/sizes.h"

enum { BAR_COLUMNS = 32 };

/* Blocks from before an attach are live, though none of them was allocated in the recording. */
static uint64_t blocks_of(const SizeCounts *size_class) {
  return MAX(size_class->allocated.blocks, size_class->live.blocks);
}

/* A scan alone knows of no allocation, so its table has only what is live. */
static void print_header(bool only_scanned) {
  if (only_scanned)
    printf("\n%10s  %14s  %10s\n", "size up to", "live blocks", "live bytes");
  else
    printf("\n%10s  %14s  %9s  %9s  %10s\n", "size up to", "allocations", "bytes", "temporary",
           "at the end");
}

static void print_class(const SizeCounts *size_class, uint64_t largest, uint64_t most_blocks,
                        bool only_scanned) {
  printf("%10s  ", format_bytes(largest).text);
  if (only_scanned)
    printf("%14s  ", format_count(size_class->live.blocks).text);
  else
    printf("%14s  %9s  %9s  ", format_count(size_class->allocated.blocks).text,
           format_bytes(size_class->allocated.bytes).text,
           format_percent(size_class->temporary.blocks, size_class->allocated.blocks).text);
  printf("%10s  ", format_bytes(size_class->live.bytes).text);
  for (int bar = (int)(BAR_COLUMNS * ((double)blocks_of(size_class) / (double)most_blocks));
       bar >= 0; bar--)
    putchar('#');
  putchar('\n');
}

void sizes_print(const Sizes *sizes, View *view) {
  size_t commonest = 0;
  uint64_t blocks = 0, allocations = 0;
  for (size_t i = 0; i < SIZE_ROWS; i++) {
    blocks += blocks_of(&sizes->classes[i]);
    allocations += sizes->classes[i].allocated.blocks;
    if (blocks_of(&sizes->classes[i]) > blocks_of(&sizes->classes[commonest])) commonest = i;
  }
  uint64_t most = blocks_of(&sizes->classes[commonest]);
  if (blocks)
    print_paragraph(STYLE_BOLD, "Of %s, the most (%s) are in the class up to %s.",
                    format_plural(blocks, blocks == allocations ? "allocation" : "block").text,
                    format_percent(most, blocks).text,
                    format_bytes(sizes_largest_in(commonest)).text);
  else
    print_paragraph(STYLE_BOLD, "Nothing was allocated.");
  view_print_caveats(view);
  bool only_scanned = view->analysis->only_scanned;
  if (blocks) print_header(only_scanned);
  for (size_t i = 0; i < SIZE_ROWS; i++)
    if (blocks_of(&sizes->classes[i]))
      print_class(&sizes->classes[i], sizes_largest_in(i), most, only_scanned);
}

void sizes_write_json(const Sizes *sizes, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "sizes");
  for (size_t i = 0; i < SIZE_ROWS; i++) {
    const SizeCounts *size_class = &sizes->classes[i];
    if (!blocks_of(size_class)) continue;
    json_out_object(out, NULL);
    json_out_unsigned(out, "min_size", i ? sizes_largest_in(i - 1) + 1 : 0);
    json_out_unsigned(out, "max_size", sizes_largest_in(i));
    json_out_unsigned(out, "blocks", size_class->allocated.blocks);
    json_out_unsigned(out, "bytes", size_class->allocated.bytes);
    json_out_unsigned(out, "temporary_blocks", size_class->temporary.blocks);
    json_out_unsigned(out, "live_blocks", size_class->live.blocks);
    json_out_unsigned(out, "live_bytes", size_class->live.bytes);
    json_out_close(out);
  }
  json_out_close(out);
}
