/* The library's side of the application's callbacks. Call these on the application's thread. */
#ifndef HK_BASE_CALLBACKS_H
#define HK_BASE_CALLBACKS_H

#include "base/error.h"

void hk_log(hk_log_level level, const char *format, ...) HK_PRINTF(2);

/* Delivers a kernel's printf output. */
void hk_print(const char *text, size_t size);

/* HK_ERROR_INTERRUPTED if the application asks to stop. Python's callback takes the GIL, so poll
 * every few tens of milliseconds, not in a tight loop. */
hk_status hk_poll_interrupt(void);

#endif
