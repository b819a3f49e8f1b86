// For ASCII. These are templates so that a source's own come first.
#pragma once

template <class = void> __device__ int isdigit(int c) { return c >= '0' && c <= '9'; }
template <class = void> __device__ int islower(int c) { return c >= 'a' && c <= 'z'; }
template <class = void> __device__ int isupper(int c) { return c >= 'A' && c <= 'Z'; }
template <class = void> __device__ int isalpha(int c) { return islower(c) || isupper(c); }
template <class = void> __device__ int isalnum(int c) { return isalpha(c) || isdigit(c); }
template <class = void> __device__ int isspace(int c) { return c == ' ' || (c >= 9 && c <= 13); }
template <class = void> __device__ int tolower(int c) { return isupper(c) ? c + 32 : c; }
template <class = void> __device__ int toupper(int c) { return islower(c) ? c - 32 : c; }
