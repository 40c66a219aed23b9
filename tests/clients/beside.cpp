// A program that optimizes with spvopt and keeps SPIRV-Tools' validator, in either include order.

#ifdef SPVOPT_FIRST
#include <spvopt/optimizer.hpp>
#endif
#include <spirv-tools/libspirv.hpp>
#include <spvopt/optimizer.hpp>

#include "support.hpp"

int main() {
    int messages = 0;
    const spvtools::MessageConsumer count = [&](spv_message_level_t, const char*, const spv_position_t&,
                                                const char*) { ++messages; };
    Words module = Load("in/tint.spv");
    spvopt::Optimizer optimizer(SPV_ENV_VULKAN_1_1);
    optimizer.SetMessageConsumer(count);
    CHECK(optimizer.RegisterPerformancePasses().Run(module.data(), module.size(), &module));
    CHECK(module == Load("optimized/tint.spv") && spvtools::SpirvTools(SPV_ENV_VULKAN_1_1).Validate(module));
    CHECK(spvopt::SpirvTools(SPV_ENV_VULKAN_1_1).Validate(module));

    spvopt::ValidatorOptions options;
    options.SetUniversalLimit(spv_validator_limit_max_struct_depth, 1);
    CHECK(!optimizer.Run(module.data(), module.size(), &module, options, false) && messages == 1);

    // Both libraries must mean the same by each number.
    for (int number = 0; number < SPV_ENV_MAX; ++number) {
        const auto env = static_cast<spv_target_env>(number);
        spv_target_env parsed = SPV_ENV_WEBGPU_0;
        if (env != SPV_ENV_WEBGPU_0) CHECK(spvParseTargetEnv(spvopt::detail::EnvironmentName(env), &parsed));
        CHECK(parsed == env);
    }
}
