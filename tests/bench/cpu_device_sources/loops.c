/* What kernels.cu computes, as plain loops. cpu_device.py builds and loads this file. */
#include <stddef.h>

void saxpy(float a, const float *x, float *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

/* c = a @ b, in the order of loops that a compiler can vectorise. */
void matmul(const float *a, const float *b, float *c, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) c[i * n + j] = 0;
        for (size_t k = 0; k < n; k++) saxpy(a[i * n + k], b + k * n, c + i * n, n);
    }
}
