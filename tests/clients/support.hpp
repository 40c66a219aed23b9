// Modules as vectors, for the C++ clients.

#ifndef SUPPORT_HPP
#define SUPPORT_HPP

#include <vector>

#include "support.h"

using Words = std::vector<uint32_t>;

inline Words Load(const char* path) {
    Words words(MAX_WORDS);
    words.resize(read_words(path, words.data()));
    return words;
}

#endif
