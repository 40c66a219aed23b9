// The validator, the assembler and the disassembler, behind the interface of SPIRV-Tools' class
// SpirvTools. optimizer.hpp includes this file.
//
// Failures are return values, and their text goes to the message consumer. Any number of threads
// may call the const methods at once, if the consumer allows that.

#ifndef SPVOPT_TOOLS_HPP
#define SPVOPT_TOOLS_HPP

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "calls.hpp"
#include "options.hpp"
#include "types.hpp"

namespace spvopt {

class SpirvTools {
public:
    enum {
        kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
        kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
    };

    explicit SpirvTools(spv_target_env env) : target_(detail::TargetFlag(env)) {}

    void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }

    // Whether the environment is one that spvopt knows.
    bool IsValid() const { return MakeValidator(nullptr, {target_}) != nullptr; }

    // The module gets the newest version that the environment takes. A failure leaves `*binary` as
    // it was.
    bool Assemble(const char* text, std::size_t text_size, std::vector<std::uint32_t>* binary,
                  std::uint32_t options = kDefaultAssembleOption) const {
        if (!binary) return detail::Fail(consumer_, "the module's destination is null");
        std::vector<const char*> flags = {target_.c_str()};
        if (options & SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS) flags.push_back("--preserve-numeric-ids");
        const auto output =
            detail::Make<spvopt_output>(consumer_, spvopt_assemble, text, text_size, flags.data(), flags.size());
        if (output) *binary = detail::Unpack(consumer_, output.get());
        return output != nullptr;
    }

    bool Assemble(const std::string& text, std::vector<std::uint32_t>* binary,
                  std::uint32_t options = kDefaultAssembleOption) const {
        return Assemble(text.data(), text.size(), binary, options);
    }

    // With SPV_BINARY_TO_TEXT_OPTION_PRINT, the text goes to standard output instead.
    bool Disassemble(const std::uint32_t* binary, std::size_t binary_size, std::string* text,
                     std::uint32_t options = kDefaultDisassembleOption) const {
        const bool prints = (options & SPV_BINARY_TO_TEXT_OPTION_PRINT) != 0;
        if (!text && !prints) return detail::Fail(consumer_, "the text's destination is null");
        const std::vector<const char*> flags = DisassemblyFlags(options);
        const auto made =
            detail::Make<spvopt_text>(consumer_, spvopt_disassemble, binary, binary_size, flags.data(), flags.size());
        if (!made) return false;
        if (prints) return std::fputs(spvopt_text_string(made.get()), stdout) >= 0;
        *text = spvopt_text_string(made.get());
        return true;
    }

    bool Disassemble(const std::vector<std::uint32_t>& binary, std::string* text,
                     std::uint32_t options = kDefaultDisassembleOption) const {
        return Disassemble(binary.data(), binary.size(), text, options);
    }

    // Has all the rules of `spvopt validate --full`. Warns if the environment's are partial.
    bool Validate(const std::uint32_t* binary, std::size_t binary_size,
                  const ValidatorOptions& options = ValidatorOptions()) const {
        std::vector<std::string> flags = {"--full", target_};
        options.settings_.AppendTo(flags);
        options.fixed_limits_.AppendTo(flags);
        const auto validator = MakeValidator(consumer_, flags);
        if (!validator) return false;
        if (const char* warning = spvopt_validator_warning(validator.get())) {
            detail::Tell(consumer_, SPV_MSG_WARNING, warning);
        }
        return detail::Succeeded(consumer_, spvopt_validator_run(validator.get(), binary, binary_size));
    }

    bool Validate(const std::vector<std::uint32_t>& binary) const { return Validate(binary.data(), binary.size()); }

private:
    static detail::Owned<spvopt_validator> MakeValidator(const MessageConsumer& consumer,
                                                         const std::vector<std::string>& flags) {
        return detail::MakeFromFlags<spvopt_validator>(consumer, spvopt_validator_create, flags);
    }

    // Goes by the number of each bit, since an older libspirv.h lacks the newer names.
    static std::vector<const char*> DisassemblyFlags(std::uint32_t options) {
        static const struct {
            unsigned bit, when;
            const char* flag;
        } rows[] = {
            {2, 1, "--color"},         {3, 0, "--no-indent"},      {4, 1, "--offsets"},
            {5, 1, "--no-header"},     {6, 0, "--raw-id"},         {7, 1, "--comment"},
            {8, 1, "--nested-indent"}, {9, 1, "--reorder-blocks"}, {10, 1, "--handle-unknown-opcodes"},
        };
        std::vector<const char*> flags;
        for (const auto& row : rows) {
            if ((options >> row.bit & 1) == row.when) flags.push_back(row.flag);
        }
        return flags;
    }

    std::string target_;
    MessageConsumer consumer_;
};

}  // namespace spvopt

#endif
