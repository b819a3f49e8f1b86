/* The locks of the compiler and its caches. A fork waits for both, so a child can compile. */
#ifndef HK_DRIVER_LOCKS_H
#define HK_DRIVER_LOCKS_H

/* Guards the list of compilers and the memory cache. */
void hk_jit_lock(void);
void hk_jit_unlock(void);

/* Brackets calls into NVRTC, which has locks of its own. Any number of threads can be inside. Do
 * not enter while holding hk_jit_lock. */
void hk_nvrtc_enter(void);
void hk_nvrtc_leave(void);

/* Waits until no thread is inside NVRTC, and keeps the other threads out for good. For a process
 * that is about to exit with threads running, which would crash in NVRTC's destroyed globals. */
void hk_nvrtc_close(void);

#endif
