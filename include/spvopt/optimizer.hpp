// spvopt behind the interface of SPIRV-Tools' optimizer. Header-only over spvopt.h; needs C++11.
//
//     #include <spvopt/optimizer.hpp>
//     namespace spvtools = spvopt;  // Only in programs that use nothing else of that namespace.
//
// Failures are return values, and their text goes to the message consumer. Any number of threads
// may call the const methods at once, if the consumer and the streams allow that.

#ifndef SPVOPT_OPTIMIZER_HPP
#define SPVOPT_OPTIMIZER_HPP

#include <cstdint>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "calls.hpp"
#include "options.hpp"
#include "passes.hpp"
#include "specializer.hpp"
#include "tools.hpp"
#include "types.hpp"

namespace spvopt {

class Optimizer {
public:
    using PassToken = spvopt::PassToken;

    explicit Optimizer(spv_target_env env) : env_(env) {}

    void SetTargetEnv(spv_target_env env) { env_ = env; }
    void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }
    const MessageConsumer& consumer() const { return consumer_; }

    // The module after each pass that changes it. Null turns this off.
    Optimizer& SetPrintAll(std::ostream* stream) {
        print_all_ = stream;
        return *this;
    }

    // The table of --stats. Null turns this off.
    Optimizer& SetTimeReport(std::ostream* stream) {
        time_report_ = stream;
        return *this;
    }

    Optimizer& SetValidateAfterAll(bool is_on) {
        validates_after_all_ = is_on;
        return *this;
    }

    Optimizer& RegisterPass(PassToken&& pass) {
        passes_.push_back(std::move(pass));
        return *this;
    }

    // Wherever `preserve_interface` is given, it holds for the whole run.
    Optimizer& RegisterPerformancePasses(bool preserve_interface = false) {
        return Register("-O", preserve_interface);
    }

    Optimizer& RegisterSizePasses(bool preserve_interface = false) {
        return Register("-Os", preserve_interface);
    }

    Optimizer& RegisterLegalizationPasses(bool preserve_interface = false) {
        return Register("--legalize-hlsl", preserve_interface);
    }

    // Takes spvopt's own passes and options too, such as --strict-float and --serial.
    bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface = false) {
        if (!detail::MakeOptimizer(consumer_, {flag})) return false;
        Register(flag, preserve_interface);
        return true;
    }

    // Stops at the first flag that is refused.
    bool RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface = false) {
        std::size_t done = 0;
        while (done < flags.size() && RegisterPassFromFlag(flags[done], preserve_interface)) ++done;
        return done == flags.size();
    }

    // Looks only at the spelling, not at whether there is such a pass.
    bool FlagHasValidForm(const std::string& flag) const {
        return flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0) ||
               detail::Fail(consumer_, flag + ": a flag is -O, -Os or --NAME[=VALUE]");
    }

    // The passes that will run, with recipes spelled out. The strings are never freed.
    std::vector<const char*> GetPassNames() const {
        std::vector<const char*> names;
        for (const PassToken& pass : passes_) {
            if (pass.kind_ == Kind::FindLiveInputs) names.push_back("analyze-live-input");
            if (pass.kind_ == Kind::KeepLiveOutputs) names.push_back("eliminate-dead-output-stores");
            const auto alone = detail::MakeOptimizer(nullptr, pass.flags_);
            for (std::size_t at = 0; const char* name = spvopt_optimizer_pass_name(alone.get(), at); ++at) {
                names.push_back(name);
            }
        }
        return names;
    }

    // `words` may point into `*optimized`, which a failure leaves as it was.
    bool Run(const std::uint32_t* words, std::size_t word_count, std::vector<std::uint32_t>* optimized,
             const OptimizerOptions& options = OptimizerOptions()) const {
        if (!words || !optimized) return detail::Fail(consumer_, "the module or its destination is null");
        Flags common;
        if (!AppendOptions(options, common)) return false;

        // An analysis needs the module as it then stands, so it ends one run and starts another.
        Words module(words, words + word_count);
        Flags flags = common;
        for (const PassToken& pass : passes_) {
            if (pass.kind_ != Kind::FindLiveInputs) {
                if (!AppendPass(pass, flags)) return false;
                continue;
            }
            if (!RunFlags(flags, module) || !FindLiveInputs(pass, module)) return false;
            flags = common;
            flags.push_back("--skip-validation");
        }
        if (!RunFlags(flags, module)) return false;
        *optimized = std::move(module);
        return true;
    }

    bool Run(const std::uint32_t* words, std::size_t word_count, std::vector<std::uint32_t>* optimized,
             const ValidatorOptions& validator_options, bool skip_validation) const {
        OptimizerOptions options;
        options.set_validator_options(validator_options);
        options.set_run_validator(!skip_validation);
        return Run(words, word_count, optimized, options);
    }

    // spvopt's own: optimizes the stages of one graphics pipeline together, in place.
    bool RunPipeline(std::vector<std::vector<std::uint32_t>>* stages,
                     const OptimizerOptions& options = OptimizerOptions()) const {
        if (!stages) return detail::Fail(consumer_, "the stages are null");
        const auto optimizer = Whole(options);
        if (!optimizer) return false;
        std::vector<spvopt_module> modules;
        for (const Words& stage : *stages) modules.push_back({stage.data(), stage.size()});
        std::vector<spvopt_output*> outputs(modules.size());
        if (!detail::Succeeded(consumer_, spvopt_optimizer_run_pipeline(
                optimizer.get(), modules.data(), modules.size(), outputs.data()))) {
            return false;
        }
        const std::vector<detail::Owned<spvopt_output>> owned(outputs.begin(), outputs.end());
        for (std::size_t at = 0; at < owned.size(); ++at) (*stages)[at] = Receive(owned[at].get());
        return true;
    }

    // spvopt's own: optimizes a module with its specialization constants open, to make variants
    // from. The result is false as a condition if that fails.
    Specializer Prepare(const std::uint32_t* words, std::size_t word_count,
                        const OptimizerOptions& options = OptimizerOptions()) const {
        const auto optimizer = Whole(options);
        if (!optimizer) return Specializer(nullptr, consumer_);
        return Specializer(detail::Make<spvopt_specializer>(consumer_, spvopt_optimizer_prepare,
                                                            optimizer.get(), words, word_count),
                           consumer_);
    }

private:
    using Flags = std::vector<std::string>;
    using Kind = PassToken::Kind;
    using Words = std::vector<std::uint32_t>;

    Optimizer& Register(const std::string& flag, bool preserve_interface) {
        return RegisterPass(preserve_interface ? PassToken{flag, "--preserve-interface"} : PassToken{flag});
    }

    bool AppendOptions(const OptimizerOptions& options, Flags& flags) const {
        if (!options.validator_.fixed_limits_.IsEmpty()) {
            return detail::Fail(consumer_, "SetUniversalLimit: only the id bound can be set");
        }
        flags.push_back(detail::TargetFlag(env_));
        options.validator_.settings_.AppendTo(flags);
        options.settings_.AppendTo(flags);
        if (print_all_) flags.push_back("--print-all");
        if (time_report_) flags.push_back("--time-report");
        if (validates_after_all_) flags.push_back("--validate-after-all");
        return true;
    }

    bool AppendPass(const PassToken& pass, Flags& flags) const {
        if (pass.kind_ == Kind::Flags) {
            flags.insert(flags.end(), pass.flags_.begin(), pass.flags_.end());
            return true;
        }
        if (pass.kind_ == Kind::FindLiveInputs) {
            return detail::Fail(consumer_, "only Run can take CreateAnalyzeLiveInputPass");
        }
        if (!HasSets(pass)) return false;
        std::string flag = "--eliminate-dead-output-stores=";
        for (const std::uint32_t location : *pass.locations_) flag += std::to_string(location) + ",";
        for (const std::uint32_t built_in : *pass.built_ins_) flag += "b" + std::to_string(built_in) + ",";
        flags.push_back(flag);
        return true;
    }

    bool HasSets(const PassToken& pass) const {
        return (pass.locations_ && pass.built_ins_) || detail::Fail(consumer_, "a set of live inputs is null");
    }

    // All the passes as one optimizer. Null if that fails.
    detail::Owned<spvopt_optimizer> Whole(const OptimizerOptions& options) const {
        Flags flags;
        bool is_sound = AppendOptions(options, flags);
        for (const PassToken& pass : passes_) is_sound = is_sound && AppendPass(pass, flags);
        return is_sound ? detail::MakeOptimizer(consumer_, flags) : nullptr;
    }

    bool RunFlags(const Flags& flags, Words& module) const {
        const auto optimizer = detail::MakeOptimizer(consumer_, flags);
        if (!optimizer) return false;
        const auto output = detail::Make<spvopt_output>(consumer_, spvopt_optimizer_run, optimizer.get(),
                                                        module.data(), module.size());
        if (output) module = Receive(output.get());
        return output != nullptr;
    }

    bool FindLiveInputs(const PassToken& pass, const Words& module) const {
        if (!HasSets(pass)) return false;
        const auto live = detail::Make<spvopt_live_inputs>(consumer_, spvopt_live_inputs_create,
                                                           module.data(), module.size());
        if (!live) return false;
        const spvopt_numbers locations = spvopt_live_inputs_locations(live.get());
        const spvopt_numbers built_ins = spvopt_live_inputs_built_ins(live.get());
        pass.locations_->insert(locations.values, locations.values + locations.count);
        pass.built_ins_->insert(built_ins.values, built_ins.values + built_ins.count);
        return true;
    }

    Words Receive(const spvopt_output* output) const {
        // In the log, the table follows the modules.
        const std::string log = spvopt_output_log(output);
        const std::size_t table = time_report_ ? log.rfind("instructions: ") : std::string::npos;
        if (print_all_) *print_all_ << log.substr(0, table);
        if (table != std::string::npos) *time_report_ << log.substr(table);
        return detail::Unpack(consumer_, output);
    }

    spv_target_env env_;
    MessageConsumer consumer_;
    std::vector<PassToken> passes_;
    std::ostream* print_all_ = nullptr;
    std::ostream* time_report_ = nullptr;
    bool validates_after_all_ = false;
};

}  // namespace spvopt

#endif
