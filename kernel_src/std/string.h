// NVRTC has memcpy and memset built in. These are templates so that a source's own come first.
#pragma once

template <class = void> __device__ int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

template <class = void> __device__ void *memmove(void *target, const void *source, size_t size) {
    char *to = (char *)target;
    const char *from = (const char *)source;
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        to[at] = from[at];
    }
    return target;
}

template <class = void> __device__ size_t strlen(const char *string) {
    size_t length = 0;
    while (string[length]) length++;
    return length;
}

template <class = void> __device__ int strncmp(const char *a, const char *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i] || !a[i]) return (unsigned char)a[i] - (unsigned char)b[i];
    return 0;
}

template <class = void> __device__ int strcmp(const char *a, const char *b) {
    return strncmp(a, b, ~size_t(0));
}

template <class = void> __device__ char *strcpy(char *target, const char *source) {
    return (char *)memcpy(target, source, strlen(source) + 1);
}
