// spvopt under the names of SPIRV-Tools, for C++ programs that are not to be edited.
//
// With the folder above on the include path, the namespace spvtools has what spvopt has, and the
// C-style calls that compilers use are here. They are inline C++, so the library exports no name of
// SPIRV-Tools. What spvopt lacks is not declared.

#ifndef SPVOPT_FROM_SPVOPT_HPP
#define SPVOPT_FROM_SPVOPT_HPP

#ifndef __cplusplus
#error "These headers are C++. A C program uses spvopt.h."
#endif

#include <cstdio>
#include <cstring>

#include "../../optimizer.hpp"

namespace spvtools {
using namespace ::spvopt;
}

// The numbers are those of SPIRV-Tools' ABI. Every fault of a module is an invalid binary.
enum spv_result_t {
    SPV_SUCCESS = 0,
    SPV_ERROR_INVALID_POINTER = -3,
    SPV_ERROR_INVALID_BINARY = -4,
    SPV_ERROR_INVALID_TEXT = -5,
    SPV_ERROR_INVALID_DIAGNOSTIC = -8
};

struct spv_binary_t {
    std::uint32_t* code;
    std::size_t wordCount;
};

struct spv_const_binary_t {
    const std::uint32_t* code;
    const std::size_t wordCount;
};

struct spv_text_t {
    const char* str;
    std::size_t length;
};

struct spv_diagnostic_t {
    spv_position_t position;
    char* error;
    bool isTextSource;
};

using spv_binary = spv_binary_t*;
using spv_const_binary = spv_const_binary_t*;
using spv_text = spv_text_t*;
using spv_diagnostic = spv_diagnostic_t*;
using spv_context = spv_target_env*;
using spv_const_context = const spv_target_env*;
using spv_validator_options = spvopt::ValidatorOptions*;
using spv_const_validator_options = const spvopt::ValidatorOptions*;

namespace spvopt {
namespace detail {

template <typename Item>
Item* Duplicate(const Item* items, std::size_t count) {
    Item* copy = new Item[count];
    std::memcpy(copy, items, count * sizeof(Item));
    return copy;
}

// Tools whose error goes to `*diagnostic`, if that is a place. A diagnostic means failure to its
// readers, so warnings are dropped.
inline SpirvTools Diagnosing(spv_target_env env, spv_diagnostic* diagnostic, bool reads_text = false) {
    SpirvTools tools(env);
    if (!diagnostic) return tools;
    *diagnostic = nullptr;
    tools.SetMessageConsumer([=](spv_message_level_t level, const char*, const spv_position_t& at, const char* text) {
        if (level > SPV_MSG_ERROR) return;
        *diagnostic = new spv_diagnostic_t{at, Duplicate(text, std::strlen(text) + 1), reads_text};
    });
    return tools;
}

}  // namespace detail
}  // namespace spvopt

// The environment's name on the command line.
inline const char* spvTargetEnvDescription(spv_target_env env) { return spvopt::detail::EnvironmentName(env); }

inline spv_context spvContextCreate(spv_target_env env) { return new spv_target_env(env); }
inline void spvContextDestroy(spv_context context) { delete context; }

inline void spvBinaryDestroy(spv_binary binary) {
    if (binary) delete[] binary->code;
    delete binary;
}

inline void spvTextDestroy(spv_text text) {
    if (text) delete[] text->str;
    delete text;
}

inline void spvDiagnosticDestroy(spv_diagnostic diagnostic) {
    if (diagnostic) delete[] diagnostic->error;
    delete diagnostic;
}

inline spv_result_t spvDiagnosticPrint(const spv_diagnostic_t* diagnostic) {
    if (!diagnostic) return SPV_ERROR_INVALID_DIAGNOSTIC;
    std::fprintf(stderr, "error: %s\n", diagnostic->error);
    return SPV_SUCCESS;
}

inline spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char* text, std::size_t length,
                                               std::uint32_t options, spv_binary* binary,
                                               spv_diagnostic* diagnostic) {
    if (!context || !binary) return SPV_ERROR_INVALID_POINTER;
    std::vector<std::uint32_t> words;
    const auto tools = spvopt::detail::Diagnosing(*context, diagnostic, true);
    if (!tools.Assemble(text, length, &words, options)) return SPV_ERROR_INVALID_TEXT;
    *binary = new spv_binary_t{spvopt::detail::Duplicate(words.data(), words.size()), words.size()};
    return SPV_SUCCESS;
}

inline spv_result_t spvTextToBinary(spv_const_context context, const char* text, std::size_t length,
                                    spv_binary* binary, spv_diagnostic* diagnostic) {
    return spvTextToBinaryWithOptions(context, text, length, SPV_TEXT_TO_BINARY_OPTION_NONE, binary, diagnostic);
}

inline spv_result_t spvBinaryToText(spv_const_context context, const std::uint32_t* words, std::size_t word_count,
                                    std::uint32_t options, spv_text* text, spv_diagnostic* diagnostic) {
    const bool prints = (options & SPV_BINARY_TO_TEXT_OPTION_PRINT) != 0;
    if (!context || (!text && !prints)) return SPV_ERROR_INVALID_POINTER;
    std::string lines;
    const auto tools = spvopt::detail::Diagnosing(*context, diagnostic);
    if (!tools.Disassemble(words, word_count, &lines, options)) return SPV_ERROR_INVALID_BINARY;
    if (!prints) *text = new spv_text_t{spvopt::detail::Duplicate(lines.c_str(), lines.size() + 1), lines.size()};
    return SPV_SUCCESS;
}

inline spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                           const spv_const_binary_t* binary, spv_diagnostic* diagnostic) {
    if (!context || !options || !binary) return SPV_ERROR_INVALID_POINTER;
    const auto tools = spvopt::detail::Diagnosing(*context, diagnostic);
    return tools.Validate(binary->code, binary->wordCount, *options) ? SPV_SUCCESS : SPV_ERROR_INVALID_BINARY;
}

inline spv_result_t spvValidate(spv_const_context context, const spv_const_binary_t* binary,
                                spv_diagnostic* diagnostic) {
    const spvopt::ValidatorOptions options;
    return spvValidateWithOptions(context, &options, binary, diagnostic);
}

inline spv_result_t spvValidateBinary(spv_const_context context, const std::uint32_t* words, std::size_t word_count,
                                      spv_diagnostic* diagnostic) {
    const spv_const_binary_t binary = {words, word_count};
    return spvValidate(context, &binary, diagnostic);
}

inline spv_validator_options spvValidatorOptionsCreate() { return new spvopt::ValidatorOptions; }
inline void spvValidatorOptionsDestroy(spv_validator_options options) { delete options; }

inline void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit limit,
                                                 std::uint32_t value) {
    options->SetUniversalLimit(limit, value);
}

#define SPVOPT_SWITCH(function, method) \
    inline void spvValidatorOptionsSet##function(spv_validator_options options, bool is_on) { options->Set##method(is_on); }
SPVOPT_SWITCH(AllowLocalSizeId, AllowLocalSizeId)
SPVOPT_SWITCH(AllowOffsetTextureOperand, AllowOffsetTextureOperand)
SPVOPT_SWITCH(AllowVulkan32BitBitwise, AllowVulkan32BitBitwise)
SPVOPT_SWITCH(BeforeHlslLegalization, BeforeHlslLegalization)
SPVOPT_SWITCH(FriendlyNames, FriendlyNames)
SPVOPT_SWITCH(RelaxBlockLayout, RelaxBlockLayout)
SPVOPT_SWITCH(RelaxLogicalPointer, RelaxLogicalPointer)
SPVOPT_SWITCH(RelaxStoreStruct, RelaxStructStore)
SPVOPT_SWITCH(ScalarBlockLayout, ScalarBlockLayout)
SPVOPT_SWITCH(SkipBlockLayout, SkipBlockLayout)
SPVOPT_SWITCH(UniformBufferStandardLayout, UniformBufferStandardLayout)
SPVOPT_SWITCH(WorkgroupScalarBlockLayout, WorkgroupScalarBlockLayout)
#undef SPVOPT_SWITCH

#define SPVOPT_LAYOUT(kind)                                                                                      \
    inline void spvValidatorOptionsSet##kind##DescriptorLayout(spv_validator_options options, std::uint32_t size, \
                                                               std::uint32_t alignment) {                        \
        options->Set##kind##DescriptorLayout(size, alignment);                                                   \
    }
SPVOPT_LAYOUT(Buffer)
SPVOPT_LAYOUT(Image)
SPVOPT_LAYOUT(Sampler)
SPVOPT_LAYOUT(Tensor)
#undef SPVOPT_LAYOUT

#endif
