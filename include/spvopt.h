// spvopt, a SPIR-V optimizer: the C interface.
//
// - A function that can fail returns null for success, and otherwise an error to destroy. Its
//   results are then null. A null or misaligned argument is such an error.
// - A pointer that is not null must point to as many live values as its count or type says.
// - Each object is freed by its own destroy function, which takes null too. What an object hands
//   out, such as words and strings, lives as long as it does. Inputs are never kept.
// - Any number of threads may use an object at once through const pointers.
// - Strings are UTF-8.
//
// Generated: cbindgen --config src/capi/cbindgen.toml src/capi/mod.rs --output include/spvopt.h

#ifndef SPVOPT_H
#define SPVOPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The classes of errors. A later version may add more.
typedef enum {
  // No error.
  SPVOPT_STATUS_OK = 0,
  // An argument, flag or value that is null, unknown or does not fit.
  SPVOPT_STATUS_USAGE = 1,
  // The input cannot be read as SPIR-V.
  SPVOPT_STATUS_MALFORMED = 2,
  // The input breaks a rule of SPIR-V or of the target environment.
  SPVOPT_STATUS_INVALID = 3,
  // The module is valid, but what was asked cannot be done to it.
  SPVOPT_STATUS_UNSUPPORTED = 4,
  // The module is past a stated limit.
  SPVOPT_STATUS_LIMIT = 5,
  // `--verify` found that the output runs differently from the input.
  SPVOPT_STATUS_DIFFERENT = 6,
  // A fault in spvopt.
  SPVOPT_STATUS_INTERNAL = 7,
} spvopt_status;

// Why a call failed.
typedef struct spvopt_error spvopt_error;

// A list of passes and options. It never changes, so any number of threads may use it at once.
typedef struct spvopt_optimizer spvopt_optimizer;

// An optimized module, with what there is to say about it.
typedef struct spvopt_output spvopt_output;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as `1.2.3`.
const char *spvopt_version(void);

// The class of an error, or `SPVOPT_STATUS_OK` for null.
spvopt_status spvopt_error_status(const spvopt_error *error);

// The place and the cause, in words. Empty for null.
const char *spvopt_error_message(const spvopt_error *error);

void spvopt_error_destroy(spvopt_error *error);

// Makes an optimizer from flags in the command line's spelling, applied in order. A value follows
// `=` in the same string: `-O`, `--strip-debug`, `--target-env=vulkan1.3`.
spvopt_error *spvopt_optimizer_create(const char *const *flags,
                                      size_t flag_count,
                                      spvopt_optimizer **optimizer);

// Optimizes a module of either byte order. `word_count` counts words, not bytes.
spvopt_error *spvopt_optimizer_run(const spvopt_optimizer *optimizer,
                                   const uint32_t *words,
                                   size_t word_count,
                                   spvopt_output **output);

// The name of the pass that runs at `index`, with recipes spelled out. Null past the last.
const char *spvopt_optimizer_pass_name(const spvopt_optimizer *optimizer, size_t index);

void spvopt_optimizer_destroy(spvopt_optimizer *optimizer);

// The module, in the byte order of the input.
const uint32_t *spvopt_output_words(const spvopt_output *output);

size_t spvopt_output_word_count(const spvopt_output *output);

// Whether the module differs from the input.
bool spvopt_output_changed(const spvopt_output *output);

// Something that the run left undone, and why. Null past the last.
const char *spvopt_output_warning(const spvopt_output *output, size_t index);

// The text that `--stats`, `--time-report` and `--print-all` ask for. Empty without them.
const char *spvopt_output_log(const spvopt_output *output);

void spvopt_output_destroy(spvopt_output *output);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPVOPT_H */
