// Variants of one module. SPIRV-Tools has nothing like this; see Optimizer::Prepare.

#ifndef SPVOPT_SPECIALIZER_HPP
#define SPVOPT_SPECIALIZER_HPP

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "calls.hpp"

namespace spvopt {

// The values of one variant. They are checked against the module when the variant is made.
class SpecValues {
public:
    SpecValues() = default;

    // Copies a VkSpecializationInfo. As in Vulkan, ids that the module lacks are ignored.
    template <typename Info, typename = decltype(Info::pMapEntries)>
    explicit SpecValues(const Info& info) {
        for (std::uint32_t at = 0; at < info.mapEntryCount; ++at) {
            const auto& entry = info.pMapEntries[at];
            entries_.push_back({entry.constantID, entry.offset, entry.size});
        }
        const auto* bytes = static_cast<const unsigned char*>(info.pData);
        if (bytes) data_.assign(bytes, bytes + info.dataSize);
    }

    // `value` is a bool, an integer or a float, as the constant is. The last one given counts.
    template <typename Number>
    SpecValues& Set(std::uint32_t id, Number value) {
        given_.push_back({Typed(id, value), false, std::string()});
        return *this;
    }

    template <typename Number>
    SpecValues& Set(const std::string& name, Number value) {
        given_.push_back({Typed(0, value), true, name});
        return *this;
    }

    // Whether the constants without a value are fixed at their defaults, or stay open.
    SpecValues& Freeze(bool is_on = true) {
        freezes_ = is_on;
        return *this;
    }

private:
    friend class Specializer;

    struct Given {
        spvopt_value value;
        bool is_named;
        std::string name;
    };

    template <typename Number>
    static spvopt_value Typed(std::uint32_t id, Number number) {
        static_assert(std::is_arithmetic<Number>::value, "a value is a bool, an integer or a float");
        spvopt_value typed = {nullptr, id, 0, {false}};
        if (std::is_same<Number, bool>::value) {
            typed.kind = SPVOPT_TYPE_BOOL;
            typed.value.as_bool = static_cast<bool>(number);
        } else if (std::is_floating_point<Number>::value) {
            typed.kind = SPVOPT_TYPE_FLOAT;
            typed.value.as_float = static_cast<double>(number);
        } else if (std::is_signed<Number>::value) {
            typed.kind = SPVOPT_TYPE_INT;
            typed.value.as_int = static_cast<std::int64_t>(number);
        } else {
            typed.kind = SPVOPT_TYPE_UINT;
            typed.value.as_uint = static_cast<std::uint64_t>(number);
        }
        return typed;
    }

    std::vector<spvopt_map_entry> entries_;
    std::vector<unsigned char> data_;
    std::vector<Given> given_;
    bool freezes_ = false;
};

// An optimized module with its constants open. Any number of threads may make variants at once.
class Specializer {
public:
    // Whether preparing succeeded.
    explicit operator bool() const { return prepared_ != nullptr; }

    // By ascending id. The names last as long as the specializer.
    std::vector<spvopt_constant> Constants() const {
        std::vector<spvopt_constant> all;
        while (const auto* next = spvopt_specializer_constant(prepared_.get(), all.size())) {
            all.push_back(*next);
        }
        return all;
    }

    // Messages go to the consumer that the optimizer had.
    bool Specialize(const SpecValues& values, std::vector<std::uint32_t>* variant) const {
        if (!variant) return detail::Fail(consumer_, "the variant's destination is null");
        const spvopt_specialization_info info = {static_cast<std::uint32_t>(values.entries_.size()),
                                                 values.entries_.data(), values.data_.size(),
                                                 values.data_.data()};
        std::vector<spvopt_value> given;
        for (const SpecValues::Given& one : values.given_) {
            given.push_back(one.value);
            if (one.is_named) given.back().name = one.name.c_str();
        }
        const auto output = detail::Make<spvopt_output>(consumer_, spvopt_specializer_run, prepared_.get(),
                                                        &info, given.data(), given.size(), values.freezes_);
        if (output) *variant = detail::Unpack(consumer_, output.get());
        return output != nullptr;
    }

private:
    friend class Optimizer;

    Specializer(detail::Owned<spvopt_specializer> prepared, MessageConsumer consumer)
        : prepared_(std::move(prepared)), consumer_(std::move(consumer)) {}

    detail::Owned<spvopt_specializer> prepared_;
    MessageConsumer consumer_;
};

}  // namespace spvopt

#endif
