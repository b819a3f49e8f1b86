// NVRTC has memcpy and memset built in. These are templates so that a source's own come first.
#pragma once

template <class = void> __device__ int memcmp(const void *p, const void *q, size_t n) {
    const unsigned char *a = (const unsigned char *)p, *b = (const unsigned char *)q;
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

template <class = void> __device__ void *memmove(void *p, const void *q, size_t n) {
    char *to = (char *)p;
    const char *from = (const char *)q;
    for (size_t i = 0; i < n; i++) {
        size_t at = to < from ? i : n - 1 - i;
        to[at] = from[at];
    }
    return p;
}

template <class = void> __device__ size_t strlen(const char *s) {
    size_t n = 0;
    while (s[n]) n++;
    return n;
}

template <class = void> __device__ int strncmp(const char *a, const char *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i] || !a[i]) return (unsigned char)a[i] - (unsigned char)b[i];
    return 0;
}

template <class = void> __device__ int strcmp(const char *a, const char *b) {
    return strncmp(a, b, ~size_t(0));
}

template <class = void> __device__ char *strcpy(char *p, const char *q) {
    return (char *)memcpy(p, q, strlen(q) + 1);
}
