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

// The kinds of specialization constants.
typedef enum {
  SPVOPT_TYPE_BOOL = 1,
  SPVOPT_TYPE_INT = 2,
  SPVOPT_TYPE_UINT = 3,
  SPVOPT_TYPE_FLOAT = 4,
} spvopt_type;

// Why a call failed.
typedef struct spvopt_error spvopt_error;

// What a shader needs of the stage before it.
typedef struct spvopt_live_inputs spvopt_live_inputs;

// A list of passes and options. It never changes, so any number of threads may use it at once.
typedef struct spvopt_optimizer spvopt_optimizer;

// An optimized or assembled module, with what there is to say about it.
typedef struct spvopt_output spvopt_output;

// An optimized module with its specialization constants open, to make variants from.
typedef struct spvopt_specializer spvopt_specializer;

// The text of a module.
typedef struct spvopt_text spvopt_text;

// A set of rules. It never changes, so any number of threads may use it at once.
typedef struct spvopt_validator spvopt_validator;

// A specialization constant of a module.
typedef struct {
  // Its `OpName`, or null.
  const char *name;
  // Its `SpecId`.
  uint32_t id;
  spvopt_type kind;
  // In bits. A boolean is as wide as a `VkBool32`.
  uint32_t width;
  // Extended with zeros.
  uint64_t default_bits;
} spvopt_constant;

// Laid out as `VkSpecializationMapEntry`.
typedef struct {
  uint32_t constant_id;
  uint32_t offset;
  size_t size;
} spvopt_map_entry;

// Laid out as `VkSpecializationInfo`.
typedef struct {
  uint32_t map_entry_count;
  const spvopt_map_entry *map_entries;
  size_t data_size;
  const void *data;
} spvopt_specialization_info;

// A value in its widest form. It must fit the constant; a float is rounded.
typedef union {
  bool as_bool;
  int64_t as_int;
  uint64_t as_uint;
  double as_float;
} spvopt_scalar;

// A value for a specialization constant.
typedef struct {
  // The constant's `OpName`, or null to go by `id`.
  const char *name;
  uint32_t id;
  // The `spvopt_type` that says which member of `value` is set.
  uint32_t kind;
  spvopt_scalar value;
} spvopt_value;

// The words of a module.
typedef struct {
  const uint32_t *words;
  size_t word_count;
} spvopt_module;

// Numbers in ascending order.
typedef struct {
  const uint32_t *values;
  size_t count;
} spvopt_numbers;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as `1.2.3`.
const char *spvopt_version(void);

// Assembles `length` bytes in the syntax of spirv-as. The flags are `--target-env=ENV` and
// `--preserve-numeric-ids`, as for `spvopt asm`.
spvopt_error *spvopt_assemble(const char *text,
                              size_t length,
                              const char *const *flags,
                              size_t flag_count,
                              spvopt_output **output);

// Disassembles a module of either byte order. The flags are those of `spvopt dis` that shape the
// text, such as `--raw-id` and `--no-header`.
spvopt_error *spvopt_disassemble(const uint32_t *words,
                                 size_t word_count,
                                 const char *const *flags,
                                 size_t flag_count,
                                 spvopt_text **text);

// Empty for null.
const char *spvopt_text_string(const spvopt_text *text);

void spvopt_text_destroy(spvopt_text *text);

// The class of an error, or `SPVOPT_STATUS_OK` for null.
spvopt_status spvopt_error_status(const spvopt_error *error);

// The place and the cause, in words. Empty for null.
const char *spvopt_error_message(const spvopt_error *error);

// Where the instruction at fault starts in the input, in words from the start of the header.
// -1 if that is not known, and for null.
ptrdiff_t spvopt_error_word_offset(const spvopt_error *error);

// The result id of the instruction at fault. 0 if that is not known, and for null.
uint32_t spvopt_error_id(const spvopt_error *error);

// The index of the module at fault among the stages of a pipeline. -1 if there is none, and for
// null. The message counts stages from one.
ptrdiff_t spvopt_error_stage(const spvopt_error *error);

// Vulkan's name for the rule that is broken, such as `VUID-StandaloneSpirv-None-04633`. Null if it
// has none, and for null.
const char *spvopt_error_vuid(const spvopt_error *error);

// The line of the fault in the text given to `spvopt_assemble`, from one. Otherwise 0.
size_t spvopt_error_line(const spvopt_error *error);

// As `spvopt_error_line`, for the column.
size_t spvopt_error_column(const spvopt_error *error);

// The next fault that `spvopt_validator_run_all` found, or null. It is freed with the first.
const spvopt_error *spvopt_error_next(const spvopt_error *error);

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
// The string is never freed.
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

// Optimizes a module once, for many variants. An optimizer without a recipe runs `-O` first.
spvopt_error *spvopt_optimizer_prepare(const spvopt_optimizer *optimizer,
                                       const uint32_t *words,
                                       size_t word_count,
                                       spvopt_specializer **specializer);

// The module's constants, by ascending id. Null past the last.
const spvopt_constant *spvopt_specializer_constant(const spvopt_specializer *specializer,
                                                   size_t index);

// Makes a variant from `info`, which may be null, and then `values`. As in Vulkan, `info` may have
// ids that the module lacks; `values` may not. `freeze` fixes all other constants at their
// defaults, which otherwise stay open.
spvopt_error *spvopt_specializer_run(const spvopt_specializer *specializer,
                                     const spvopt_specialization_info *info,
                                     const spvopt_value *values,
                                     size_t value_count,
                                     bool freeze,
                                     spvopt_output **output);

void spvopt_specializer_destroy(spvopt_specializer *specializer);

// Optimizes the stages of one graphics pipeline together. `outputs` receives one for each stage, in
// the order given. They work only with each other. An optimizer without a recipe runs `-O` first.
spvopt_error *spvopt_optimizer_run_pipeline(const spvopt_optimizer *optimizer,
                                            const spvopt_module *stages,
                                            size_t stage_count,
                                            spvopt_output **outputs);

// Finds what `--eliminate-dead-output-stores` must keep in the stage before this one. Optimize the
// shader first, since dead code counts as reading.
spvopt_error *spvopt_live_inputs_create(const uint32_t *words,
                                        size_t word_count,
                                        spvopt_live_inputs **live);

spvopt_numbers spvopt_live_inputs_locations(const spvopt_live_inputs *live);

// For a fragment shader, these include the ones that the rasterizer uses.
spvopt_numbers spvopt_live_inputs_built_ins(const spvopt_live_inputs *live);

void spvopt_live_inputs_destroy(spvopt_live_inputs *live);

// Makes a validator from the flags of `spvopt validate` that choose rules, such as `--full`,
// `--target-env=vulkan1.3` and `--scalar-block-layout`.
spvopt_error *spvopt_validator_create(const char *const *flags,
                                      size_t flag_count,
                                      spvopt_validator **validator);

// Says so if `--full` was given for an environment whose rules are known only in part. Otherwise
// null.
const char *spvopt_validator_warning(const spvopt_validator *validator);

// Returns null for a valid module of either byte order, and otherwise its first fault.
spvopt_error *spvopt_validator_run(const spvopt_validator *validator,
                                   const uint32_t *words,
                                   size_t word_count);

// As `spvopt_validator_run`, but goes on as `--all` does. `spvopt_error_next` gives the later faults.
spvopt_error *spvopt_validator_run_all(const spvopt_validator *validator,
                                       const uint32_t *words,
                                       size_t word_count);

void spvopt_validator_destroy(spvopt_validator *validator);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPVOPT_H */
