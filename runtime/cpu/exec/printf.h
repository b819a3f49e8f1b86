/* A kernel's printf, formatted without trusting its format or its pointers. */
#ifndef HK_CPU_EXEC_PRINTF_H
#define HK_CPU_EXEC_PRINTF_H

#include "cpu/exec/machine.h"

typedef struct hk_thread {
    hk_warp *warp;
    const hk_op *op;
    uint32_t lane;
} hk_thread;

/* These append to `text`, and give false after a fault. */
bool hk_read_string(hk_thread thread, uint64_t address, size_t limit, hk_text *text);
bool hk_format_for(hk_thread thread, const char *format, uint64_t arguments, hk_text *text,
                   uint32_t *argument_count);

#endif
