/* Makes boards on a thread of its own, so that keys work while a look takes long. Until the feed
 * is stopped, only that thread uses the outlook. */
#ifndef HEAPLEDGER_WATCH_FEED_H
#define HEAPLEDGER_WATCH_FEED_H

#include "watch/board.h"

typedef struct Feed Feed;

/* The outlook must have had its first look. */
Feed *feed_start(Outlook *outlook, BoardQuery query);

/* Waits for the look that is under way. Returns false if a look has failed. */
bool feed_stop(Feed *feed, GError **error);

/* From now on, boards answer this. */
void feed_ask(Feed *feed, BoardQuery query);
void feed_ask_snapshot(Feed *feed, const Board *board);

/* The caller frees the first two, which are NULL unless they are new. */
typedef struct {
  Board *board;
  char *message;
  bool has_failed;
} FeedNews;

FeedNews feed_take(Feed *feed);

#endif
