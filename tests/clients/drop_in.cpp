// A client written for SPIRV-Tools, with nothing changed and nothing of SPIRV-Tools at hand.

#include <spirv-tools/libspirv.h>

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <string>

#include "support.hpp"

namespace {

const Words tint = Load("in/tint.spv");

bool Has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

// Tools that keep their last message.
struct Client {
    spvtools::SpirvTools tools;
    std::string said;
    spv_message_level_t level = SPV_MSG_DEBUG;
    spv_position_t at = {0, 0, 0};

    explicit Client(spv_target_env env) : tools(env) {
        tools.SetMessageConsumer(
            [this](spv_message_level_t its_level, const char*, const spv_position_t& position, const char* text) {
                said = text;
                level = its_level;
                at = position;
            });
    }
};

void TextGoesThereAndBack() {
    Client client(SPV_ENV_VULKAN_1_0);
    std::string text;
    CHECK(client.tools.Disassemble(tint, &text) && Has(text, "\n%void = OpTypeVoid") && !Has(text, "; SPIR-V"));
    CHECK(client.tools.Disassemble(tint, &text, SPV_BINARY_TO_TEXT_OPTION_INDENT));
    CHECK(Has(text, "; SPIR-V") && Has(text, "     OpReturn") && !Has(text, "%void"));
    Words again;
    CHECK(client.tools.Assemble(text, &again, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS) && again == tint);

    CHECK(!client.tools.Assemble("OpNop\n  OpFoo", &again) && again == tint);
    CHECK(Has(client.said, "OpFoo") && client.at.line == 1 && client.at.column == 2);
    CHECK(!client.tools.Disassemble(tint.data(), 6, &text) && client.at.index == 5);
    CHECK(client.tools.IsValid() && !spvtools::SpirvTools(SPV_ENV_WEBGPU_0).IsValid());
}

void OptionsChooseTheRules() {
    Client client(SPV_ENV_VULKAN_1_0);
    CHECK(client.tools.Validate(tint) && client.said.empty());
    spvtools::ValidatorOptions options;
    options.SetUniversalLimit(spv_validator_limit_max_global_variables, 1);
    CHECK(!client.tools.Validate(tint.data(), tint.size(), options) && Has(client.said, "past the limit of 1"));
    CHECK(client.level == SPV_MSG_ERROR && (tint[client.at.index] & 0xffff) == OP_VARIABLE);

    Client opengl(SPV_ENV_OPENGL_4_5);
    CHECK(opengl.tools.Validate(tint) && opengl.level == SPV_MSG_WARNING && Has(opengl.said, "partial"));
}

void TheCallsOfCompilersWork() {
    const spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_1);
    spv_diagnostic diagnostic = nullptr;
    spv_text text = nullptr;
    CHECK(spvBinaryToText(context, tint.data(), tint.size(), 0, &text, &diagnostic) == SPV_SUCCESS && !diagnostic);
    spv_binary binary = nullptr;
    CHECK(spvTextToBinary(context, text->str, text->length, &binary, &diagnostic) == SPV_SUCCESS);
    CHECK(binary->wordCount == tint.size() && binary->code[1] == 0x10300);
    CHECK(spvValidateBinary(context, binary->code, binary->wordCount, &diagnostic) == SPV_SUCCESS && !diagnostic);

    const spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_id_bound, 9);
    spv_const_binary_t module = {tint.data(), tint.size()};
    CHECK(spvValidateWithOptions(context, options, &module, &diagnostic) != SPV_SUCCESS);
    CHECK(Has(diagnostic->error, "the id bound") && !diagnostic->isTextSource);

    spvValidatorOptionsDestroy(options);
    spvDiagnosticDestroy(diagnostic);
    spvBinaryDestroy(binary);
    spvTextDestroy(text);
    spvContextDestroy(context);
}

void TheOptimizerIsThereToo() {
    Words module;
    CHECK(spvtools::Optimizer(SPV_ENV_VULKAN_1_1).RegisterPerformancePasses().Run(tint.data(), tint.size(), &module));
    CHECK(module == Load("optimized/tint.spv"));
}

}  // namespace

int main() {
    TextGoesThereAndBack();
    OptionsChooseTheRules();
    TheCallsOfCompilersWork();
    TheOptimizerIsThereToo();
}
