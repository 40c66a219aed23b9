// The options of one run of an Optimizer. Each stands for a flag of the command line.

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

    // Any limit but the id bound is fixed, and makes the run fail.
    void SetUniversalLimit(spv_validator_limit limit, std::uint32_t value) {
        if (limit == spv_validator_limit_max_id_bound) {
            settings_.Set("--max-id-bound", value);
        } else {
            moves_fixed_limit_ = true;
        }
    }

    // Already in effect: these relax checks that spvopt does not make.
    void SetRelaxBlockLayout(bool) {}
    void SetScalarBlockLayout(bool) {}
    void SetSkipBlockLayout(bool) {}
    void SetUniformBufferStandardLayout(bool) {}
    void SetWorkgroupScalarBlockLayout(bool) {}
    void SetAllowOffsetTextureOperand(bool) {}
    void SetAllowVulkan32BitBitwise(bool) {}
    void SetBufferDescriptorLayout(std::uint32_t /*size*/, std::uint32_t /*alignment*/) {}
    void SetImageDescriptorLayout(std::uint32_t /*size*/, std::uint32_t /*alignment*/) {}
    void SetSamplerDescriptorLayout(std::uint32_t /*size*/, std::uint32_t /*alignment*/) {}
    void SetTensorDescriptorLayout(std::uint32_t /*size*/, std::uint32_t /*alignment*/) {}

    // Messages always quote the instruction with friendly names.
    void SetFriendlyNames(bool) {}

private:
    friend class Optimizer;
    detail::Settings settings_;
    bool moves_fixed_limit_ = false;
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
