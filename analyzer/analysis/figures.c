#include "analysis/figures.h"

DEFINE_SHAPE(amount_shape, Amount, 16, SAVED(bytes), SAVED(blocks));

DEFINE_SHAPE(bin_shape, Bin, 20, SAVED(stack), SAVED(thread), SAVED(heap), SAVED(declared_category),
             SAVED(group));

DEFINE_SHAPE(point_shape, Point, 32, SAVED(step), SAVED(position), SAVED(time), SAVED(scans),
             SAVED(ended));

DEFINE_SHAPE(peak_shape, Peak, 48, SAVED_AS(amount, amount_shape), SAVED_AS(point, point_shape));

DEFINE_SHAPE(rss_sample_shape, RssSample, 32, SAVED(position), SAVED(resident_bytes),
             SAVED(file_bytes), SAVED(malloc_bytes));

static DEFINE_SHAPE(totals_shape, Totals, 96, SAVED_AS(allocated, amount_shape),
                    SAVED_AS(live, amount_shape), SAVED(frees), SAVED(temporary),
                    SAVED_AS(peak, peak_shape));

DEFINE_SHAPE(figures_shape, Figures, 528, SAVED_AS(now, point_shape),
             SAVED_AS(totals[ON_MALLOC], totals_shape), SAVED_AS(totals[ON_MMAP], totals_shape),
             SAVED_AS(totals[ON_POOLS], totals_shape), SAVED(inherited_bytes),
             SAVED_AS(rss, rss_sample_shape), SAVED(peak_resident_bytes), SAVED(first_bin),
             SAVED(bin_limit), SAVED(missing), SAVED(traits), SAVED(stats[STAT_UNMATCHED_FREES]),
             SAVED(stats[STAT_OVERLAPS]), SAVED(stats[STAT_INHERITED_FREES]),
             SAVED(stats[STAT_UNRECORDED_FREES]), SAVED(stats[STAT_BYPASSED_FREES]),
             SAVED(stats[STAT_UNKNOWN_UNMAPS]), SAVED(stats[STAT_POOL_UNMATCHED_FREES]),
             SAVED(stats[STAT_POOL_OVERLAPS]), SAVED(stats[STAT_UNKNOWN_HEAPS]),
             SAVED(stats[STAT_UNKNOWN_BACKING]), SAVED(stats[STAT_UNKNOWN_CATEGORIES]),
             SAVED(stats[STAT_UNBALANCED_POPS]), SAVED(stats[STAT_NESTED_TOO_DEEPLY]),
             SAVED(stats[STAT_BAD_ARGUMENTS]), SAVED(stats[STAT_UNKNOWN_RECORDS]),
             SAVED(stats[STAT_UNREAD_SCANS]));
