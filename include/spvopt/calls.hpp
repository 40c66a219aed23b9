// The C interface with ownership, for the classes beside this file. Not part of the API.

#ifndef SPVOPT_CALLS_HPP
#define SPVOPT_CALLS_HPP

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "../spvopt.h"
#include "types.hpp"

namespace spvopt {
namespace detail {

struct Destroy {
    void operator()(spvopt_error* object) const { spvopt_error_destroy(object); }
    void operator()(spvopt_live_inputs* object) const { spvopt_live_inputs_destroy(object); }
    void operator()(spvopt_optimizer* object) const { spvopt_optimizer_destroy(object); }
    void operator()(spvopt_output* object) const { spvopt_output_destroy(object); }
    void operator()(spvopt_specializer* object) const { spvopt_specializer_destroy(object); }
    void operator()(spvopt_text* object) const { spvopt_text_destroy(object); }
    void operator()(spvopt_validator* object) const { spvopt_validator_destroy(object); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Destroy>;

inline void Tell(const MessageConsumer& consumer, spv_message_level_t level, const char* message,
                 const spv_position_t& position = spv_position_t{0, 0, 0}) {
    if (consumer) consumer(level, "", position, message);
}

inline bool Fail(const MessageConsumer& consumer, const std::string& message) {
    Tell(consumer, SPV_MSG_ERROR, message.c_str());
    return false;
}

// Whether a call succeeded. If not, the consumer hears why.
inline bool Succeeded(const MessageConsumer& consumer, spvopt_error* result) {
    const Owned<spvopt_error> error(result);
    if (!error) return true;
    const bool is_ours = spvopt_error_status(error.get()) == SPVOPT_STATUS_INTERNAL;
    const auto offset = spvopt_error_word_offset(error.get());
    spv_position_t at{0, 0, offset < 0 ? 0 : static_cast<std::size_t>(offset)};
    if (spvopt_error_line(error.get()) > 0) {
        at.line = spvopt_error_line(error.get()) - 1;
        at.column = spvopt_error_column(error.get()) - 1;
    }
    Tell(consumer, is_ours ? SPV_MSG_INTERNAL_ERROR : SPV_MSG_ERROR, spvopt_error_message(error.get()), at);
    return false;
}

// Calls a function whose last parameter receives an object. Null if it fails.
template <typename Object, typename Function, typename... Arguments>
Owned<Object> Make(const MessageConsumer& consumer, Function function, Arguments... arguments) {
    Object* object = nullptr;
    Succeeded(consumer, function(arguments..., &object));
    return Owned<Object>(object);
}

template <typename Object, typename Function>
Owned<Object> MakeFromFlags(const MessageConsumer& consumer, Function create, const std::vector<std::string>& flags) {
    std::vector<const char*> pointers;
    for (const std::string& flag : flags) {
        if (flag.find('\0') != std::string::npos) {
            Fail(consumer, "a flag holds a zero byte");
            return nullptr;
        }
        pointers.push_back(flag.c_str());
    }
    return Make<Object>(consumer, create, pointers.data(), pointers.size());
}

inline Owned<spvopt_optimizer> MakeOptimizer(const MessageConsumer& consumer,
                                             const std::vector<std::string>& flags) {
    return MakeFromFlags<spvopt_optimizer>(consumer, spvopt_optimizer_create, flags);
}

// Passes an output's warnings on, and gives its module.
inline std::vector<std::uint32_t> Unpack(const MessageConsumer& consumer, const spvopt_output* output) {
    for (std::size_t index = 0; const char* warning = spvopt_output_warning(output, index); ++index) {
        Tell(consumer, SPV_MSG_WARNING, warning);
    }
    const std::uint32_t* words = spvopt_output_words(output);
    return std::vector<std::uint32_t>(words, words + spvopt_output_word_count(output));
}

}  // namespace detail
}  // namespace spvopt

#endif
