// Accessors that are inlined into one another.
#pragma once

template <class T> struct Row {
    T *first;
    __device__ T get(int column) const {
        return first[column]; // fault: inlined_chain
    }
};

template <class T> __device__ T element(T *matrix, int width, int row, int column) {
    Row<T> cells{matrix + row * width};
    return cells.get(column); // call 1: inlined_chain
}
