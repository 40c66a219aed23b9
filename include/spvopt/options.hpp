// The options of one run of the optimizer or the validator. Each stands for a flag of the command line.

#ifndef SPVOPT_OPTIONS_HPP
#define SPVOPT_OPTIONS_HPP

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "types.hpp"

namespace spvopt {
namespace detail {

// Flags whose order does not matter. The last word on each counts.
class Settings {
public:
    void Switch(const std::string& flag, bool is_on) { values_[flag] = is_on ? flag : ""; }

    void Set(const std::string& flag, std::uint32_t value) {
        values_[flag] = flag + "=" + std::to_string(value);
    }

    // A size or an alignment of zero stands for a layout that is not known.
    void SetLayout(const std::string& flag, std::uint32_t size, std::uint32_t alignment) {
        const bool is_known = size != 0 && alignment != 0;
        values_[flag] = is_known ? flag + "=" + std::to_string(size) + ":" + std::to_string(alignment) : "";
    }

    bool IsEmpty() const { return values_.empty(); }

    void AppendTo(std::vector<std::string>& flags) const {
        for (const auto& entry : values_) {
            if (!entry.second.empty()) flags.push_back(entry.second);
        }
    }

private:
    std::map<std::string, std::string> values_;
};

}  // namespace detail

class ValidatorOptions {
public:
    void SetBeforeHlslLegalization(bool is_on) { settings_.Switch("--before-hlsl-legalization", is_on); }
    void SetRelaxLogicalPointer(bool is_on) { settings_.Switch("--relax-logical-pointer", is_on); }
    void SetRelaxStructStore(bool is_on) { settings_.Switch("--relax-struct-store", is_on); }
    void SetAllowLocalSizeId(bool is_on) { settings_.Switch("--allow-localsizeid", is_on); }
    void SetRelaxBlockLayout(bool is_on) { settings_.Switch("--relax-block-layout", is_on); }
    void SetScalarBlockLayout(bool is_on) { settings_.Switch("--scalar-block-layout", is_on); }
    void SetSkipBlockLayout(bool is_on) { settings_.Switch("--skip-block-layout", is_on); }
    void SetUniformBufferStandardLayout(bool is_on) { settings_.Switch("--uniform-buffer-standard-layout", is_on); }
    void SetWorkgroupScalarBlockLayout(bool is_on) { settings_.Switch("--workgroup-scalar-block-layout", is_on); }
    void SetAllowOffsetTextureOperand(bool is_on) { settings_.Switch("--allow-offset-texture-operand", is_on); }
    void SetAllowVulkan32BitBitwise(bool is_on) { settings_.Switch("--allow-vulkan-32-bit-bitwise", is_on); }

    void SetBufferDescriptorLayout(std::uint32_t size, std::uint32_t alignment) {
        settings_.SetLayout("--buffer-descriptor-layout", size, alignment);
    }

    void SetImageDescriptorLayout(std::uint32_t size, std::uint32_t alignment) {
        settings_.SetLayout("--image-descriptor-layout", size, alignment);
    }

    void SetSamplerDescriptorLayout(std::uint32_t size, std::uint32_t alignment) {
        settings_.SetLayout("--sampler-descriptor-layout", size, alignment);
    }

    void SetTensorDescriptorLayout(std::uint32_t size, std::uint32_t alignment) {
        settings_.SetLayout("--tensor-descriptor-layout", size, alignment);
    }

    // For an Optimizer any limit but the id bound is fixed, and setting one makes the run fail.
    void SetUniversalLimit(spv_validator_limit limit, std::uint32_t value) {
        static const char* const flags[] = {
            "--max-struct-members",   "--max-struct-depth",    "--max-local-variables",
            "--max-global-variables", "--max-switch-branches", "--max-function-args",
            "--max-control-flow-nesting-depth", "--max-access-chain-indexes", "--max-id-bound",
        };
        const auto number = static_cast<std::size_t>(limit);
        const char* flag = number < sizeof flags / sizeof *flags ? flags[number] : "(unknown limit)";
        (limit == spv_validator_limit_max_id_bound ? settings_ : fixed_limits_).Set(flag, value);
    }

    // Messages always show ids as numbers.
    void SetFriendlyNames(bool) {}

private:
    friend class Optimizer;
    friend class SpirvTools;
    detail::Settings settings_;
    detail::Settings fixed_limits_;
};

class OptimizerOptions {
public:
    void set_run_validator(bool is_on) { settings_.Switch("--skip-validation", !is_on); }
    void set_validator_options(const ValidatorOptions& options) { validator_ = options; }
    void set_max_id_bound(std::uint32_t bound) { settings_.Set("--max-id-bound", bound); }
    void set_preserve_bindings(bool is_on) { settings_.Switch("--preserve-bindings", is_on); }
    void set_preserve_spec_constants(bool is_on) { settings_.Switch("--preserve-spec-constants", is_on); }

private:
    friend class Optimizer;
    detail::Settings settings_;
    ValidatorOptions validator_;
};

}  // namespace spvopt

#endif
