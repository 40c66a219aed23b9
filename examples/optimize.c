// Optimizes the module on standard input, and writes it to standard output.
//
//     cc optimize.c $(pkg-config --cflags --libs spvopt)

#include <spvopt.h>
#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

enum { MAX_WORDS = 1 << 22 };

int main(void) {
#ifdef _WIN32
    // In text mode, the streams would change the bytes that look like line ends.
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    static uint32_t words[MAX_WORDS];
    const size_t word_count = fread(words, sizeof *words, MAX_WORDS, stdin);

    const char *const flags[] = {"-O", "--target-env=vulkan1.3"};
    spvopt_optimizer *optimizer = NULL;
    spvopt_output *output = NULL;
    spvopt_error *error = spvopt_optimizer_create(flags, 2, &optimizer);
    if (!error) error = spvopt_optimizer_run(optimizer, words, word_count, &output);

    bool is_written = false;
    if (error) {
        fprintf(stderr, "error: %s\n", spvopt_error_message(error));
    } else {
        const size_t count = spvopt_output_word_count(output);
        is_written = fwrite(spvopt_output_words(output), sizeof *words, count, stdout) == count;
    }
    spvopt_error_destroy(error);
    spvopt_output_destroy(output);
    spvopt_optimizer_destroy(optimizer);
    return is_written ? 0 : 1;
}
