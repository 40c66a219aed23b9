// A client written for SPIRV-Tools' optimizer, with only its include changed; then spvopt's own.

#include <spvopt/optimizer.hpp>
namespace spvtools = spvopt;

#include <sstream>
#include <thread>

#include "support.hpp"

namespace {

using Set = std::unordered_set<uint32_t>;

const Words tint = Load("in/tint.spv");
const Words vertex = Load("in/vertex.spv");
const Words fragment = Load("in/fragment.spv");

int Count(const Words& module, uint32_t opcode) { return count_op(module.data(), module.size(), opcode); }

bool Has(const Words& module, uint32_t word) { return has_word(module.data(), module.size(), word); }

// An optimizer that keeps its errors.
struct Client {
    spvtools::Optimizer optimizer{SPV_ENV_VULKAN_1_3};
    spvtools::OptimizerOptions options;
    std::string errors;
    std::size_t last_word = 0;

    Client() {
        optimizer.SetMessageConsumer(
            [this](spv_message_level_t level, const char*, const spv_position_t& at, const char* message) {
                if (level == SPV_MSG_ERROR) errors += message;
                last_word = at.index;
            });
    }

    explicit Client(spvtools::Optimizer::PassToken&& pass) : Client() { optimizer.RegisterPass(std::move(pass)); }

    bool Said(const char* text) const { return errors.find(text) != std::string::npos; }

    Words Run(Words module) {
        const bool is_done = optimizer.Run(module.data(), module.size(), &module, options);
        fputs(errors.c_str(), stderr);
        CHECK(is_done);
        return module;
    }

    bool Refuses(const Words& module, const char* text) {
        errors.clear();
        Words kept = {1, 2, 3};
        return !optimizer.Run(module.data(), module.size(), &kept, options) && kept.size() == 3 && Said(text);
    }
};

void ThreadsGetWhatTheProgramGives() {
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_0);
    optimizer.RegisterPerformancePasses();
    Words results[2];
    const auto run = [&](Words* result) { CHECK(optimizer.Run(tint.data(), tint.size(), result)); };
    std::thread other(run, &results[0]);
    run(&results[1]);
    other.join();
    CHECK(results[0] == Load("optimized/tint.spv") && results[1] == results[0]);
}

void RecipesPassesAndFlagsAgree() {
    Client called, flagged;
    called.optimizer.RegisterLegalizationPasses().RegisterSizePasses()
        .RegisterPass(spvtools::CreateNullPass())
        .RegisterPass(spvtools::CreateScalarReplacementPass())
        .RegisterPass(spvtools::CreateReduceLoadSizePass())
        .RegisterPass(spvtools::CreateLoopUnrollPass(true))
        .RegisterPass(spvtools::CreateStripDebugInfoPass());
    CHECK(flagged.optimizer.RegisterPassesFromFlags({"--legalize-hlsl", "-Os", "--scalar-replacement=0",
                                                     "--reduce-load-size=0.9", "--loop-unroll", "--strip-debug"}));
    CHECK(called.optimizer.GetPassNames() == flagged.optimizer.GetPassNames());
    CHECK(called.optimizer.GetPassNames().back() == std::string("strip-debug"));
    CHECK(called.Run(tint) == flagged.Run(tint));
}

void ThePassesOfFrontEndsRun() {
    Client client(spvtools::CreateInterfaceVariableScalarReplacementPass());
    client.optimizer.RegisterPass(spvtools::CreateReplaceDescArrayAccessUsingVarIndexPass())
        .RegisterPass(spvtools::CreateOpExtInstWithForwardReferenceFixupPass())
        .RegisterPass(spvtools::CreateReplaceInvalidOpcodePass())
        .RegisterPass(spvtools::CreateRemoveDontInlinePass())
        .RegisterPass(spvtools::CreateAmdExtToKhrPass())
        .RegisterPass(spvtools::CreateLoopUnrollPass(false, 2))
        .RegisterPass(spvtools::CreateWorkaround1209Pass())
        .RegisterPass(spvtools::CreateModifyMaximalReconvergencePass(true))
        .RegisterPass(spvtools::CreateSwitchDescriptorSetPass(0, 777));
    client.options.set_max_id_bound(kDefaultMaxIdBound);
    const uint32_t maximally_reconverges = 6023;
    const Words result = client.Run(fragment);
    CHECK(Has(result, 777) && Has(result, maximally_reconverges));
    CHECK(Client(spvtools::CreateStructPackingPass("Absent", "std140")).Refuses(fragment, "Absent"));
}

void WhatSpvoptLacksIsRefusedByName() {
    Client client(spvtools::CreateLoopUnrollPass(false, 0));
    CHECK(client.Refuses(tint, "--loop-unroll-partial=0"));
    CHECK(!client.optimizer.RegisterPassFromFlag("--loop-unswitch") && client.Said("--loop-unswitch"));
    CHECK(client.optimizer.FlagHasValidForm("--any") && !client.optimizer.FlagHasValidForm("-x"));
    client.optimizer.SetTargetEnv(SPV_ENV_WEBGPU_0);
    CHECK(client.Refuses(tint, "webgpu"));
}

void OptionsTakeEffect() {
    Client client(spvtools::CreateAggressiveDCEPass());
    CHECK(Count(client.Run(fragment), OP_VARIABLE) == 2);
    client.options.set_preserve_bindings(true);
    CHECK(Count(client.Run(fragment), OP_VARIABLE) == 3);

    std::ostringstream modules, table;
    client.options.set_preserve_bindings(false);
    client.optimizer.SetPrintAll(&modules).SetTimeReport(&table).SetValidateAfterAll(true);
    CHECK(Count(client.Run(fragment), OP_VARIABLE) == 2);
    CHECK(modules.str().find("OpFMul") != std::string::npos && table.str().rfind("instructions: ") == 0);

    Words newer = vertex;
    newer[1] = 0x10300;
    client.optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
    CHECK(client.Refuses(newer, "1.3"));
    CHECK(client.optimizer.Run(newer.data(), newer.size(), &newer, spvtools::ValidatorOptions(), true));
    client.options.set_max_id_bound(5);
    CHECK(client.Refuses(vertex, "bound"));
}

void DamageIsReported() {
    Client client(spvtools::CreateCCPPass());
    for (long size = 0; size < static_cast<long>(tint.size()); size += 97) {
        CHECK(client.Refuses(Words(tint.begin(), tint.begin() + size), "") && !client.errors.empty());
    }
    CHECK(client.Refuses(Words(tint.begin(), tint.begin() + 6), "word 5") && client.last_word == 5);
    CHECK(!spvtools::Optimizer(SPV_ENV_VULKAN_1_0).Run(tint.data(), tint.size(), nullptr));
}

void DefaultsAreSetFromTextOrBits() {
    const std::unordered_map<uint32_t, std::string> text = {{7, "2.5"}, {0, "true"}};
    const std::unordered_map<uint32_t, Words> bits = {{7, {TWO_AND_A_HALF}}, {0, {1}}};
    const Words from_text = Client(spvtools::CreateSetSpecConstantDefaultValuePass(text)).Run(fragment);
    CHECK(Has(from_text, TWO_AND_A_HALF));
    CHECK(from_text == Client(spvtools::CreateSetSpecConstantDefaultValuePass(bits)).Run(fragment));
}

// As glslang links stages.
void LiveInputsDecideOutputs() {
    Set locations, built_ins;
    Client producer(spvtools::CreateEliminateDeadOutputStoresPass(&locations, &built_ins));
    producer.optimizer.RegisterPass(spvtools::CreateAggressiveDCEPass(false, true));
    CHECK(Count(producer.Run(vertex), OP_STORE) == 0);

    CHECK(Client(spvtools::CreateAnalyzeLiveInputPass(&locations, &built_ins)).Run(fragment) == fragment);
    CHECK(locations == Set{0} && built_ins.count(1)); // The rasterizer reads PointSize.
    const Words trimmed = producer.Run(vertex);
    CHECK(Count(trimmed, OP_STORE) == 1 && Count(trimmed, OP_FMUL) == 0 && Count(trimmed, OP_VARIABLE) == 2);
    CHECK(Client(spvtools::CreateAnalyzeLiveInputPass(nullptr, nullptr)).Refuses(fragment, "null"));
}

void StagesAreOptimizedTogether() {
    std::vector<Words> stages = {vertex, fragment};
    CHECK(Client().optimizer.RunPipeline(&stages));
    CHECK(Count(stages[0], OP_FMUL) == 0 && Count(stages[1], OP_FMUL) == 1);
}

// The members of Vulkan's structs.
struct MapEntry {
    uint32_t constantID, offset;
    size_t size;
};
struct SpecializationInfo {
    uint32_t mapEntryCount;
    const MapEntry* pMapEntries;
    size_t dataSize;
    const void* pData;
};

void VariantsFollowTheirValues() {
    Client client;
    const spvopt::Specializer uber = client.optimizer.Prepare(fragment.data(), fragment.size());
    CHECK(uber && uber.Constants().size() == 2);

    Words typed, mapped;
    CHECK(uber.Specialize(spvopt::SpecValues().Set("SCALES", true).Set(7, 2.5f), &typed));
    CHECK(Has(typed, TWO_AND_A_HALF) && Count(typed, OP_SPEC_CONSTANT) == 0);
    const uint32_t data[] = {1, TWO_AND_A_HALF};
    const MapEntry entries[] = {{0, 0, 4}, {7, 4, 4}};
    CHECK(uber.Specialize(spvopt::SpecValues(SpecializationInfo{2, entries, sizeof data, data}), &mapped));
    CHECK(mapped == typed);

    CHECK(uber.Specialize(spvopt::SpecValues().Set(0, false).Freeze(), &typed) && Count(typed, OP_FMUL) == 0);
    CHECK(!uber.Specialize(spvopt::SpecValues().Set("FOG", 1), &typed) && client.Said("FOG"));
    CHECK(!client.optimizer.Prepare(fragment.data(), 3));
}

}  // namespace

int main() {
    ThreadsGetWhatTheProgramGives();
    RecipesPassesAndFlagsAgree();
    ThePassesOfFrontEndsRun();
    WhatSpvoptLacksIsRefusedByName();
    OptionsTakeEffect();
    DamageIsReported();
    DefaultsAreSetFromTextOrBits();
    LiveInputsDecideOutputs();
    StagesAreOptimizedTogether();
    VariantsFollowTheirValues();
}
