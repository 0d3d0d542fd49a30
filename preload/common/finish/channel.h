/* What a transfer's descriptor is, which decides whether the kernel would have gone on. */
#ifndef HEAPLEDGER_FINISH_CHANNEL_H
#define HEAPLEDGER_FINISH_CHANNEL_H

#include "common/finish/call.h"

typedef enum {
  CHANNEL_OTHER, /* Whatever it returns is whole. */
  CHANNEL_FILE,
  CHANNEL_PIPE,
  CHANNEL_SOCKET,
  CHANNEL_ENDLESS, /* getrandom, /dev/zero and their like. */
  CHANNEL_DEVICE,
} ChannelType;

typedef struct {
  int fd;
  ChannelType type;
  bool writes;
  uint64_t deadline; /* By the socket's or terminal's own timeout. */
} Channel;

/* One that does not block is CHANNEL_OTHER. */
Channel channel_of(const Call *call, const TransferKind *kind, uint64_t waited_ns);

/* Starts its timeout anew, after progress. */
void channel_set_deadline(Channel *channel, uint64_t waited_ns);

/* After how many bytes the call returns at the earliest, if it asks for that many. */
uint64_t channel_least_bytes(const Channel *channel, const Call *call);

/* Waits until it is ready, and returns poll's events; or 0 at the deadline; or -EINTR once a signal
 * handler has run, even one with SA_RESTART, since that too ends a transfer that has begun. */
long channel_await(const Channel *channel);

#endif
