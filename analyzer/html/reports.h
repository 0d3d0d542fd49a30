/* The reports that judge (the findings, leaks, growth and fragmentation) of each process by itself,
 * at each of its scans. Each is what the command gives with that process's --pid. */
#ifndef HEAPLEDGER_HTML_REPORTS_H
#define HEAPLEDGER_HTML_REPORTS_H

#include "summary/overview.h"

enum { PAGE_SITES = 30 };

/* Writes the member "reports". The first is about the whole recording. The `chosen` processes
 * (Process *) get all of it, and as many others as there is room for get all but their
 * fragmentation and their other scans. */
void reports_write(View *view, const Overview *whole, const GPtrArray *chosen);

#endif
