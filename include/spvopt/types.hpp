// The types that SPIRV-Tools' C++ interface borrows from its C header.
//
// They live in the global namespace, so a program can have only one definition of them. Where
// <spirv-tools/libspirv.h> is already included or can be, that one is used, and the two headers
// work in either order. Nothing of SPIRV-Tools is linked. Define SPVOPT_OWN_TYPES to ignore a copy
// that merely happens to be on the include path.

#ifndef SPVOPT_TYPES_HPP
#define SPVOPT_TYPES_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#if !defined(SPVOPT_OWN_TYPES) && defined(__has_include)
#if __has_include(<spirv-tools/libspirv.h>) && !__has_include(<spirv-tools/from_spvopt.hpp>)
#include <spirv-tools/libspirv.h>
#endif
#endif

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

// The numbers are those of SPIRV-Tools' ABI.
enum spv_target_env {
    SPV_ENV_UNIVERSAL_1_0 = 0,
    SPV_ENV_UNIVERSAL_1_1 = 2,
    SPV_ENV_UNIVERSAL_1_2 = 10,
    SPV_ENV_UNIVERSAL_1_3 = 17,
    SPV_ENV_UNIVERSAL_1_4 = 20,
    SPV_ENV_UNIVERSAL_1_5 = 22,
    SPV_ENV_UNIVERSAL_1_6 = 24,

    SPV_ENV_VULKAN_1_0 = 1,
    SPV_ENV_VULKAN_1_1 = 18,
    SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
    SPV_ENV_VULKAN_1_2 = 23,
    SPV_ENV_VULKAN_1_3 = 25,
    SPV_ENV_VULKAN_1_4 = 26,

    SPV_ENV_OPENCL_1_2 = 11,
    SPV_ENV_OPENCL_2_0 = 13,
    SPV_ENV_OPENCL_2_1 = 3,
    SPV_ENV_OPENCL_2_2 = 4,
    SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
    SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
    SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
    SPV_ENV_OPENCL_EMBEDDED_2_2 = 16,

    SPV_ENV_OPENGL_4_0 = 5,
    SPV_ENV_OPENGL_4_1 = 6,
    SPV_ENV_OPENGL_4_2 = 7,
    SPV_ENV_OPENGL_4_3 = 8,
    SPV_ENV_OPENGL_4_5 = 9,

    // No module can be optimized for these two.
    SPV_ENV_WEBGPU_0 = 19,
    SPV_ENV_MAX = 27
};

enum spv_message_level_t {
    SPV_MSG_FATAL, SPV_MSG_INTERNAL_ERROR, SPV_MSG_ERROR, SPV_MSG_WARNING, SPV_MSG_INFO, SPV_MSG_DEBUG
};

// `index` is the word at which the instruction at fault starts, or zero. The other two are the place
// of a fault in assembly text, and count from zero.
struct spv_position_t {
    std::size_t line, column, index;
};

enum spv_validator_limit {
    spv_validator_limit_max_struct_members,
    spv_validator_limit_max_struct_depth,
    spv_validator_limit_max_local_variables,
    spv_validator_limit_max_global_variables,
    spv_validator_limit_max_switch_branches,
    spv_validator_limit_max_function_args,
    spv_validator_limit_max_control_flow_nesting_depth,
    spv_validator_limit_max_access_chain_indexes,
    spv_validator_limit_max_id_bound
};

enum spv_text_to_binary_options_t {
    SPV_TEXT_TO_BINARY_OPTION_NONE = 1 << 0,
    SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = 1 << 1
};

enum spv_binary_to_text_options_t {
    SPV_BINARY_TO_TEXT_OPTION_NONE = 1 << 0,
    SPV_BINARY_TO_TEXT_OPTION_PRINT = 1 << 1,
    SPV_BINARY_TO_TEXT_OPTION_COLOR = 1 << 2,
    SPV_BINARY_TO_TEXT_OPTION_INDENT = 1 << 3,
    SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = 1 << 4,
    SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = 1 << 5,
    SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = 1 << 6,
    SPV_BINARY_TO_TEXT_OPTION_COMMENT = 1 << 7,
    SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = 1 << 8,
    SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = 1 << 9,
    SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = 1 << 10
};

constexpr std::uint32_t kDefaultMaxIdBound = 0x3FFFFF;

#endif

namespace spvopt {

using MessageConsumer = std::function<void(spv_message_level_t level, const char* source,
                                           const spv_position_t& position, const char* message)>;

namespace detail {

// Goes by number, since an older libspirv.h lacks the newer names.
inline const char* EnvironmentName(spv_target_env env) {
    static const char* const names[] = {
        "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2",
        "opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3", "opengl4.5",
        "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded",
        "opencl2.1embedded", "opencl2.2embedded", "spv1.3", "vulkan1.1", "webgpu0",
        "spv1.4", "vulkan1.1spv1.4", "spv1.5", "vulkan1.2", "spv1.6",
        "vulkan1.3", "vulkan1.4",
    };
    const auto number = static_cast<std::size_t>(env);
    return number < sizeof names / sizeof *names ? names[number] : "(out of range)";
}

inline std::string TargetFlag(spv_target_env env) { return std::string("--target-env=") + EnvironmentName(env); }

}  // namespace detail
}  // namespace spvopt

#endif
