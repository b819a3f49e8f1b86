/* A failure of queued work waits here until the runtime asks for its explanation, so a caller that
 * cannot report errors does not lose it. All but hk_cpu_explain_failure need the lock. */
#ifndef HK_CPU_DEVICE_FAILURES_H
#define HK_CPU_DEVICE_FAILURES_H

#include "cpu/device/device.h"

/* Keeps this thread's error, for this thread. */
void hk_cpu_keep_failure(hk_status status);

/* Lets any thread report what this one kept. A finaliser's query can run a kernel on a thread that
 * will never wait for anything. */
void hk_cpu_share_failure(void);

bool hk_cpu_has_failure(void);
hk_status hk_cpu_explain_failure(void);

#endif
