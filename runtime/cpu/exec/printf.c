#include "cpu/exec/printf.h"

#include <inttypes.h>

#include "cpu/exec/floats.h"

enum { WIDEST_FIELD = 1 << 16 };

typedef struct formatter {
    hk_thread thread;
    const char *next;
    uint64_t arguments;
    uint32_t count;
    bool faulted;
} formatter;

typedef struct conversion {
    char flags[6];
    int width, precision; /* a negative precision is none */
    uint32_t bits;
    char letter;
} conversion;

bool hk_read_string(hk_thread thread, uint64_t address, size_t limit, hk_text *text) {
    for (size_t i = 0; i < limit; i++) {
        const hk_place place = {HK_PTX_GENERIC, address + i};
        const char *byte = hk_find_bytes(thread.warp, thread.op, thread.lane, place, 1);
        if (!byte)
            return hk_warp_fault(thread.warp, thread.op, thread.lane, HK_FAULT_OUT_OF_BOUNDS,
                                 "out-of-bounds read at byte %zu of the string at 0x%" PRIx64
                                 ", which was to be printed",
                                 i, address);
        if (!*byte) break;
        hk_text_append_bytes(text, byte, 1);
    }
    return true;
}

/* The arguments lie one after another, each aligned to its size. */
static uint64_t take_argument(formatter *self, uint32_t size) {
    const hk_thread thread = self->thread;
    const hk_place place = {HK_PTX_GENERIC, hk_round_up(self->arguments, size)};
    const char *bytes = hk_find_bytes(thread.warp, thread.op, thread.lane, place, size);
    uint64_t value = 0;
    if (bytes)
        memcpy(&value, bytes, size);
    else if (!self->faulted)
        self->faulted = !hk_warp_fault(thread.warp, thread.op, thread.lane, HK_FAULT_OTHER,
                                       "printf's format needs more arguments than it was given");
    self->arguments = place.address + size;
    self->count++;
    return value;
}

static int read_number(formatter *self) {
    int number = 0;
    if (*self->next == '*') {
        self->next++;
        number = (int32_t)take_argument(self, 4);
        return HK_MAX(HK_MIN(number, WIDEST_FIELD), -WIDEST_FIELD);
    }
    for (; *self->next >= '0' && *self->next <= '9'; self->next++)
        number = HK_MIN(number * 10 + (*self->next - '0'), WIDEST_FIELD);
    return number;
}

static conversion read_conversion(formatter *self) {
    conversion made = {.precision = -1, .bits = 32};
    for (; *self->next && strchr("-+ #0", *self->next); self->next++)
        if (!strchr(made.flags, *self->next)) made.flags[strlen(made.flags)] = *self->next;
    made.width = read_number(self);
    if (*self->next == '.') {
        self->next++;
        made.precision = read_number(self);
    }
    for (; *self->next && strchr("hlzjtL", *self->next); self->next++)
        made.bits = *self->next == 'h' ? HK_MAX(made.bits / 2, 8) : 64;
    made.letter = *self->next;
    self->next += made.letter != '\0';
    return made;
}

/* Only a format that is built here reaches the host's printf. */
static void append(hk_text *text, const conversion *how, const char *length, ...) {
    hk_text format = {0};
    hk_text_appendf(&format, "%%%s*.*%s%c", how->flags, length, how->letter);
    va_list arguments;
    va_start(arguments, length);
    if (!format.failed) hk_text_vappendf(text, format.data, arguments);
    va_end(arguments);
    text->failed |= format.failed;
    hk_text_free(&format);
}

static void append_integer(formatter *self, const conversion *how, hk_text *text) {
    const uint64_t top = take_argument(self, how->bits == 64 ? 8 : 4) << (64 - how->bits);
    const bool is_signed = how->letter == 'd' || how->letter == 'i';
    const unsigned long long value =
        is_signed ? (uint64_t)((int64_t)top >> (64 - how->bits)) : top >> (64 - how->bits);
    append(text, how, "ll", how->width, how->precision, value);
}

static void append_padded(formatter *self, const conversion *how, hk_text *text) {
    const uint64_t value = take_argument(self, how->letter == 'c' ? 4 : 8);
    const int width = strchr(how->flags, '-') && how->width > 0 ? -how->width : how->width;
    if (how->letter == 'c') {
        hk_text_appendf(text, "%*c", width, (unsigned char)value);
        return;
    }
    hk_text body = {0};
    if (!value)
        hk_text_append(&body, how->letter == 's' ? "(null)" : "(nil)");
    else if (how->letter == 'p')
        hk_text_appendf(&body, "0x%" PRIx64, value);
    else if (!hk_read_string(self->thread, value,
                             how->precision < 0 ? SIZE_MAX : (size_t)how->precision, &body))
        self->faulted = true;
    hk_text_appendf(text, "%*s", width, hk_text_string(&body));
    hk_text_free(&body);
}

bool hk_format_for(hk_thread thread, const char *format, uint64_t arguments, hk_text *text,
                   uint32_t *argument_count) {
    formatter self = {.thread = thread, .next = format, .arguments = arguments};
    while (*self.next && !self.faulted) {
        const size_t plain = strcspn(self.next, "%");
        hk_text_append_bytes(text, self.next, plain);
        self.next += plain;
        if (!*self.next) break;
        const char *start = self.next++;
        const conversion how = read_conversion(&self);
        if (how.letter == '%')
            hk_text_append(text, "%");
        else if (!how.letter || !strchr("diouxXcspfFeEgGaA", how.letter))
            hk_text_append_bytes(text, start, (size_t)(self.next - start));
        else if (strchr("diouxX", how.letter))
            append_integer(&self, &how, text);
        else if (strchr("csp", how.letter))
            append_padded(&self, &how, text);
        else
            append(text, &how, "", how.width, how.precision,
                   hk_bits_double(take_argument(&self, 8)));
    }
    *argument_count = self.count;
    return !self.faulted;
}
