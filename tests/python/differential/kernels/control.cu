// Branches, calls and special registers.
#include "corpus.cuh"

CASE(loops_of_uneven_length) {
    u32 steps = 0;
    for (u64 n = t.word(0) % 1000 + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    t.put(steps);

    u32 total = 0;
    for (u32 i = 0; i < t.word(1) % 13; i++) {
        if (t.word(2) >> i & 1) continue;
        for (u32 j = 0; j < 20; j++) {
            if (i * j > t.word(3) % 50) break;
            if (total % 97 == 13) goto finished;
            total = total * 31 + i + j;
        }
    }
finished:
    t.put(total);
}

CASE(switch_in_a_loop) {
    u32 x = t.word(0);
    for (u32 program = t.word(1); program; program >>= 4) {
        switch (program % 16) {
        case 0: x += 7; break;
        case 1: x *= 3; [[fallthrough]];
        case 2: x ^= x >> 5; break;
        case 3: x = __brev(x); break;
        case 4: x -= t.word(2); break;
        case 5: x = x % 1009; continue;
        case 6: x += __popc(x); break;
        case 7: x = ~x; break;
        case 8: x /= 3; break;
        case 9: t.put(x); return;
        default: x++;
        }
        x += program;
    }
    t.put(~x);
}

CASE(indexed_branch) {
    u32 x = t.word(0);
    asm("{ targets: .branchtargets ADD, SHIFT, FLIP;\n"
        "brx.idx %1, targets;\n"
        "ADD: add.u32 %0, %0, 5; bra END;\n"
        "SHIFT: shr.u32 %0, %0, 3;\n"
        "FLIP: not.b32 %0, %0;\n"
        "END: }"
        : "+r"(x)
        : "r"(t.word(1) % 3));
    t.put(x);
}

__device__ __noinline__ u32 fibonacci(u32 n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ u32 odd_step(u32 depth, u32 *parent);

// Each frame lends its own array to the next.
__device__ __noinline__ u32 even_step(u32 depth, u32 *parent) {
    u32 mine[3] = {depth, parent[depth % 3] * 5, parent[0] + 1};
    return depth ? odd_step(depth - 1, mine) + mine[depth % 3] : mine[1];
}

__device__ __noinline__ u32 odd_step(u32 depth, u32 *parent) {
    parent[depth % 3] ^= 0x55;
    return depth ? 3 * even_step(depth - 1, parent) + 1 : 1;
}

// Shallow, since a GPU thread has 1 KB of stack.
CASE(recursion) {
    u32 root[3] = {t.word(0), t.word(1), t.word(2)};
    t.put(fibonacci(t.word(3) % 9));
    t.put(even_step(t.word(4) % 6, root));
}

typedef u32 (*Operation)(u32, u32);
__device__ u32 add(u32 a, u32 b) { return a + b; }
__device__ u32 multiply(u32 a, u32 b) { return a * b; }
__device__ u32 euclid(u32 a, u32 b) {
    while (b) {
        u32 rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
__device__ Operation operations[] = {add, multiply, euclid};

__device__ __noinline__ u32 twice(Operation operation, u32 a, u32 b) {
    return operation(operation(a, b), b);
}

CASE(function_pointers) {
    t.put(operations[t.word(0) % 3](t.word(1), t.word(2)));
    t.put(twice(t.word(3) % 2 ? add : operations[t.lane % 3], t.word(4), t.word(5)));
    t.put(operations[t.word(0) % 3] == multiply);
}

struct Shape {
    u32 size;
    __device__ Shape(u32 size) : size(size) {}
    __device__ virtual u64 area() const { return size; }
};

struct Square : Shape {
    using Shape::Shape;
    __device__ u64 area() const override { return (u64)size * size; }
};

__device__ __noinline__ u64 area_of(const Shape &shape) { return shape.area(); }

CASE(virtual_calls) {
    Shape line(t.word(0));
    Square square(t.word(1));
    t.put(area_of(t.word(2) % 2 ? line : square));
}

struct Record {
    signed char tag;
    double weight;
    short parts[3];
    float4 corner;
};

__device__ __noinline__ Record revise(Record record, signed char step, bool flip, u32 part) {
    record.tag += step;
    record.parts[part] = flip ? -record.parts[2 - part] : step;
    record.weight += record.corner.z;
    return record;
}

CASE(structs_by_value) {
    Record record = {(signed char)t.word(0), (double)t.word(1), {1, -2, (short)t.word(2)}};
    record.corner = make_float4(1, 2, t.word(3) % 99, 4);
    if (t.word(4) % 3) record = revise(record, t.word(5), t.word(6) % 2, t.word(7) % 3);
    t.put(record.tag);
    t.put_real(record.weight);
    for (short part : record.parts) t.put(part);
    t.put_real(record.corner.w);
}

#define PUT_REGISTER(name)                                                                         \
    {                                                                                              \
        u32 value;                                                                                 \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                     \
        t.put(value);                                                                              \
    }

CASE(special_registers) {
    const uint3 triples[] = {threadIdx, blockIdx, blockDim, gridDim};
    for (uint3 triple : triples) t.put(triple.x | triple.y << 8 | triple.z << 16);
    t.put(warpSize);
    PUT_REGISTER("laneid")
    PUT_REGISTER("lanemask_eq")
    PUT_REGISTER("lanemask_lt")
    PUT_REGISTER("lanemask_le")
    PUT_REGISTER("lanemask_gt")
    PUT_REGISTER("lanemask_ge")
    PUT_REGISTER("dynamic_smem_size")
}
