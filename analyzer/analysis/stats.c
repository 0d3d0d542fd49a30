#include "analysis/stats.h"

static const StatInfo infos[STAT_COUNT] = {
    [STAT_UNMATCHED_FREES] = {"unmatched_frees", "error", "Frees of an address that was not live"},
    [STAT_OVERLAPS] = {"overlaps", "error", "Allocations at an address that was thought live"},
    [STAT_INHERITED_FREES] = {"inherited_frees", "info", "Frees of blocks inherited through fork"},
    [STAT_UNRECORDED_FREES] = {"unrecorded_frees", "info",
                               "Frees of blocks from a pause, a hidden library, before an attach, "
                               "or a parent that is not in the recording"},
    [STAT_BYPASSED_FREES] = {"bypassed_frees", "info",
                             "Blocks of an attached process that were freed past the hooks"},
    [STAT_UNKNOWN_UNMAPS] =
        {"unknown_unmaps", "info",
         "Unmaps of memory that the program had not mapped through the C library"},
    [STAT_POOL_UNMATCHED_FREES] = {"pool_unmatched_frees", "error",
                                   "Frees of an address that was not live in its pool"},
    [STAT_POOL_OVERLAPS] = {"pool_overlaps", "error",
                            "Allocations at an address that was live in its pool"},
    [STAT_UNKNOWN_HEAPS] = {"unknown_heaps", "error", "Uses of a heap that was never declared"},
    [STAT_UNKNOWN_BACKING] = {"unknown_backing", "error", "Backings that were no live block"},
    [STAT_UNKNOWN_CATEGORIES] = {"unknown_categories", "error",
                                 "Uses of a category code that was never declared"},
    [STAT_UNBALANCED_POPS] = {"unbalanced_pops", "error",
                              "Ends of a category, label or scope that was not open"},
    [STAT_NESTED_TOO_DEEPLY] = {"nested_too_deeply", "error",
                                "Categories, labels or scopes past the limit of nesting"},
    [STAT_BAD_ARGUMENTS] = {"bad_arguments", "error",
                            "Calls of heapledger.h that were ignored for their arguments"},
    [STAT_UNKNOWN_RECORDS] = {"unknown_records", "info",
                              "Records of a later version, which were skipped"},
    [STAT_UNREAD_SCANS] = {"unread_scans", "data_loss",
                           "Scans that are damaged, or whose events are"},
};

const StatInfo *stat_info(Stat stat) { return &infos[stat]; }
