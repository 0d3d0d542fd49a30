#include "top/sizes.h"

enum { BAR_COLUMNS = 32 };

static uint64_t largest_in(size_t size_class) {
  return UINT64_C(1) << (size_class + SMALLEST_CLASS_LOG2);
}

static void count_block(void *self, const Process *process, const Block *block,
                        const Release *release, int sign G_GNUC_UNUSED) {
  if (block->flags & BLOCK_REMAINDER) return;
  SizeClass *size_class =
      &((Sizes *)self)
           ->classes[g_bit_storage(MAX(block->size, largest_in(0)) - 1) - SMALLEST_CLASS_LOG2];
  Amount amount = block_amount(process, block);
  amount_add(&size_class->allocated, amount);
  if (!release) amount_add(&size_class->live, amount);
  if (release && release->temporary) amount_add(&size_class->temporary, amount);
}

static void ignore_process(void *self G_GNUC_UNUSED, const Process *process G_GNUC_UNUSED) {}

bool sizes_compute(Sizes *sizes, Analysis *analysis, const LifetimeQuery *lifetime,
                   GError **error) {
  LifetimeVisitor visitor = {sizes, ignore_process, ignore_process, count_block};
  return lifetime_visit(analysis, lifetime, &visitor, error);
}

static void print_class(const SizeClass *size_class, uint64_t largest, uint64_t most_blocks) {
  printf("%10s  %14s  %9s  %9s  %10s  ", format_bytes(largest).text,
         format_count(size_class->allocated.blocks).text,
         format_bytes(size_class->allocated.bytes).text,
         format_percent(size_class->temporary.blocks, size_class->allocated.blocks).text,
         format_bytes(size_class->live.bytes).text);
  for (int bar = (int)(BAR_COLUMNS * ((double)size_class->allocated.blocks / (double)most_blocks));
       bar >= 0; bar--)
    putchar('#');
  putchar('\n');
}

void sizes_print(const Sizes *sizes, View *view) {
  size_t commonest = 0;
  uint64_t blocks = 0;
  for (size_t i = 0; i < SIZE_CLASSES; i++) {
    blocks += sizes->classes[i].allocated.blocks;
    if (sizes->classes[i].allocated.blocks > sizes->classes[commonest].allocated.blocks)
      commonest = i;
  }
  uint64_t most = sizes->classes[commonest].allocated.blocks;
  if (blocks)
    print_paragraph(STYLE_BOLD, "Of %s, the most (%s) are in the class up to %s.",
                    format_plural(blocks, "allocation").text, format_percent(most, blocks).text,
                    format_bytes(largest_in(commonest)).text);
  else
    print_paragraph(STYLE_BOLD, "Nothing was allocated.");
  view_print_caveats(view);
  if (blocks)
    printf("\n%10s  %14s  %9s  %9s  %10s\n", "size up to", "allocations", "bytes", "temporary",
           "at the end");
  for (size_t i = 0; i < SIZE_CLASSES; i++)
    if (sizes->classes[i].allocated.blocks) print_class(&sizes->classes[i], largest_in(i), most);
}

void sizes_write_json(const Sizes *sizes, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "sizes");
  for (size_t i = 0; i < SIZE_CLASSES; i++) {
    const SizeClass *size_class = &sizes->classes[i];
    if (!size_class->allocated.blocks) continue;
    json_out_object(out, NULL);
    json_out_unsigned(out, "min_size", i ? largest_in(i - 1) + 1 : 0);
    json_out_unsigned(out, "max_size", largest_in(i));
    json_out_unsigned(out, "blocks", size_class->allocated.blocks);
    json_out_unsigned(out, "bytes", size_class->allocated.bytes);
    json_out_unsigned(out, "temporary_blocks", size_class->temporary.blocks);
    json_out_unsigned(out, "live_blocks", size_class->live.blocks);
    json_out_unsigned(out, "live_bytes", size_class->live.bytes);
    json_out_close(out);
  }
  json_out_close(out);
}
