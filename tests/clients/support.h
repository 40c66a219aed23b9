// What the clients share, in the common part of C and C++.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(int holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(1);
}

enum { MAX_WORDS = 1024 };
enum { OP_SPEC_CONSTANT = 50, OP_VARIABLE = 59, OP_STORE = 62, OP_FMUL = 133 };

// The bits of 2.5f.
static const uint32_t TWO_AND_A_HALF = 0x40200000;

// Gives the number of words.
static inline size_t read_words(const char *path, uint32_t *words) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    const size_t count = fread(words, sizeof *words, MAX_WORDS, file);
    fclose(file);
    CHECK(count > 5 && count < MAX_WORDS);
    return count;
}

static inline int count_op(const uint32_t *words, size_t count, uint32_t opcode) {
    int found = 0;
    for (size_t at = 5; at < count; at += words[at] >> 16) found += (words[at] & 0xffff) == opcode;
    return found;
}

static inline int has_word(const uint32_t *words, size_t count, uint32_t word) {
    while (count > 0 && words[count - 1] != word) --count;
    return count > 0;
}

#endif
