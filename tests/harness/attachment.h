/* For the tests of `attach` and `detach`. All of it is about the process that was launched last. */
#ifndef HEAPLEDGER_TESTS_ATTACHMENT_H
#define HEAPLEDGER_TESTS_ATTACHMENT_H

#include "harness.h"

extern Child *subject;
extern const char *subject_pid;

/* Each returns once the program is ready. The service is programs/attach/service.c. */
void launch(Arguments command);
void launch_service(void);
/* Has the service carry out those commands, and returns the number that it answers. */
long step(const char *commands);
/* It must end well, and have complained of nothing. */
void finish(void);

void attach(const char *recording);
void detach(void);
/* A step between the two. */
void record_step(const char *recording, const char *commands);

const char *in_proc(const char *name);
bool is_recorded(long process);

int64_t allocations(const char *recording, const char *pattern);
/* With no pattern, those from before the attach. */
int64_t bytes_judged(const char *recording, const char *verdict, const char *pattern);
/* Returns the summary. */
json_t *assert_no_anomaly(const char *recording);
/* That it has exactly one of the service's steps "w", or "c". */
void assert_one_work(const char *recording);
void assert_children(const char *recording);

#endif
