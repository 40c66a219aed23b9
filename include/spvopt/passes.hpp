// The passes under SPIRV-Tools' names. Each is a flag, which `spvopt --help` describes.
//
// A pass that spvopt lacks is not declared. One that only spvopt has is registered by its flag.

#ifndef SPVOPT_PASSES_HPP
#define SPVOPT_PASSES_HPP

#include <cstdint>
#include <initializer_list>
#include <iomanip>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace spvopt {

namespace opt {
struct DescriptorSetAndBinding {
    std::uint32_t descriptor_set;
    std::uint32_t binding;
};
}  // namespace opt

// What Optimizer::RegisterPass takes.
class PassToken {
public:
    using Set = std::unordered_set<std::uint32_t>;
    enum class Kind { Flags, FindLiveInputs, KeepLiveOutputs };

    PassToken(std::initializer_list<std::string> flags) : flags_(flags) {}
    PassToken(Kind kind, Set* locations, Set* built_ins)
        : kind_(kind), locations_(locations), built_ins_(built_ins) {}

private:
    friend class Optimizer;
    Kind kind_ = Kind::Flags;
    std::vector<std::string> flags_;
    Set* locations_ = nullptr;
    Set* built_ins_ = nullptr;
};

#define SPVOPT_PASS(Name, flag) inline PassToken Create##Name##Pass() { return {flag}; }

SPVOPT_PASS(AmdExtToKhr, "--amd-ext-to-khr")
SPVOPT_PASS(BlockMerge, "--merge-blocks")
SPVOPT_PASS(CCP, "--ccp")
SPVOPT_PASS(CFGCleanup, "--cfg-cleanup")
SPVOPT_PASS(CanonicalizeIds, "--canonicalize-ids")
SPVOPT_PASS(CodeSinking, "--code-sink")
SPVOPT_PASS(CombineAccessChains, "--combine-access-chains")
SPVOPT_PASS(CompactIds, "--compact-ids")
SPVOPT_PASS(ConvertRelaxedToHalf, "--convert-relaxed-to-half")
SPVOPT_PASS(CopyPropagateArrays, "--copy-propagate-arrays")
SPVOPT_PASS(DeadBranchElim, "--eliminate-dead-branches")
SPVOPT_PASS(DeadInsertElim, "--eliminate-dead-inserts")
SPVOPT_PASS(DeadVariableElimination, "--eliminate-dead-variables")
SPVOPT_PASS(DescriptorArrayScalarReplacement, "--descriptor-array-scalar-replacement")
SPVOPT_PASS(DescriptorCompositeScalarReplacement, "--descriptor-composite-scalar-replacement")
SPVOPT_PASS(DescriptorScalarReplacement, "--descriptor-scalar-replacement")
SPVOPT_PASS(EliminateDeadConstant, "--eliminate-dead-const")
SPVOPT_PASS(EliminateDeadFunctions, "--eliminate-dead-functions")
SPVOPT_PASS(EliminateDeadInputComponents, "--eliminate-dead-input-components-all")
SPVOPT_PASS(EliminateDeadInputComponentsSafe, "--eliminate-dead-input-components")
SPVOPT_PASS(EliminateDeadMembers, "--eliminate-dead-members")
SPVOPT_PASS(EliminateDeadOutputComponents, "--eliminate-dead-output-components")
SPVOPT_PASS(FixFuncCallArguments, "--fix-func-call-param")
SPVOPT_PASS(FixStorageClass, "--fix-storage-class")
SPVOPT_PASS(FlattenDecoration, "--flatten-decorations")
SPVOPT_PASS(FoldSpecConstantOpAndComposite, "--fold-spec-const-op-composite")
SPVOPT_PASS(FreezeSpecConstantValue, "--freeze-spec-const")
SPVOPT_PASS(GraphicsRobustAccess, "--graphics-robust-access")
SPVOPT_PASS(IfConversion, "--if-conversion")
SPVOPT_PASS(InlineExhaustive, "--inline-entry-points-exhaustive")
SPVOPT_PASS(InlineOpaque, "--inline-entry-points-opaque")
SPVOPT_PASS(InsertExtractElim, "--eliminate-insert-extract")
SPVOPT_PASS(InterfaceVariableScalarReplacement, "--interface-variable-scalar-replacement")
SPVOPT_PASS(InterpolateFixup, "--interp-fixup")
SPVOPT_PASS(InvocationInterlockPlacement, "--dedupe-interlock-invocation")
SPVOPT_PASS(LegalizeMultidimArray, "--legalize-multidim-array")
SPVOPT_PASS(LocalAccessChainConvert, "--convert-local-access-chains")
SPVOPT_PASS(LocalMultiStoreElim, "--eliminate-local-multi-store")
SPVOPT_PASS(LocalRedundancyElimination, "--local-redundancy-elimination")
SPVOPT_PASS(LocalSingleBlockLoadStoreElim, "--eliminate-local-single-block")
SPVOPT_PASS(LocalSingleStoreElim, "--eliminate-local-single-store")
SPVOPT_PASS(LoopInvariantCodeMotion, "--loop-invariant-code-motion")
SPVOPT_PASS(MergeReturn, "--merge-return")
SPVOPT_PASS(OpExtInstWithForwardReferenceFixup, "--fix-opextinst-opcodes")
SPVOPT_PASS(PrivateToLocal, "--private-to-local")
SPVOPT_PASS(RedundancyElimination, "--redundancy-elimination")
SPVOPT_PASS(RelaxFloatOps, "--relax-float-ops")
SPVOPT_PASS(RemoveDontInline, "--remove-dont-inline")
SPVOPT_PASS(RemoveDuplicates, "--remove-duplicates")
SPVOPT_PASS(RemoveUnusedInterfaceVariables, "--remove-unused-interface-variables")
SPVOPT_PASS(ReplaceDescArrayAccessUsingVarIndex, "--replace-desc-array-access-using-var-index")
SPVOPT_PASS(ReplaceInvalidOpcode, "--replace-invalid-opcode")
SPVOPT_PASS(ResolveBindingConflicts, "--resolve-binding-conflicts")
SPVOPT_PASS(SSARewrite, "--ssa-rewrite")
SPVOPT_PASS(Simplification, "--simplify-instructions")
SPVOPT_PASS(SplitCombinedImageSampler, "--split-combined-image-sampler")
SPVOPT_PASS(SpreadVolatileSemantics, "--spread-volatile-semantics")
SPVOPT_PASS(StrengthReduction, "--strength-reduction")
SPVOPT_PASS(StripDebugInfo, "--strip-debug")
SPVOPT_PASS(StripNonSemanticInfo, "--strip-nonsemantic")
SPVOPT_PASS(StripReflectInfo, "--strip-reflect")
SPVOPT_PASS(TrimCapabilities, "--trim-capabilities")
SPVOPT_PASS(UnifyConstant, "--unify-const")
SPVOPT_PASS(UpgradeMemoryModel, "--upgrade-memory-model")
SPVOPT_PASS(VectorDCE, "--vector-dce")
SPVOPT_PASS(Workaround1209, "--workaround-1209")
SPVOPT_PASS(WrapOpKill, "--wrap-opkill")

// These three do nothing in SPIRV-Tools either.
SPVOPT_PASS(Null, )
SPVOPT_PASS(PropagateLineInfo, )
SPVOPT_PASS(RedundantLineInfoElim, )

#undef SPVOPT_PASS

// `preserve_interface` holds for the whole run. `remove_outputs` also drops the outputs that are
// never written.
inline PassToken CreateAggressiveDCEPass(bool preserve_interface = false, bool remove_outputs = false) {
    const char* const flag = "--eliminate-dead-code-aggressive";
    if (preserve_interface) return {flag, "--preserve-interface"};
    if (remove_outputs) return {flag, "--remove-unused-interface-variables", "--eliminate-dead-variables"};
    return {flag};
}

inline PassToken CreateScalarReplacementPass(std::uint32_t size_limit = 0) {
    return {"--scalar-replacement=" + std::to_string(size_limit)};
}

inline PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0) {
    if (fully_unroll) return {"--loop-unroll"};
    return {"--loop-unroll-partial=" + std::to_string(factor)};
}

inline PassToken CreateModifyMaximalReconvergencePass(bool add) {
    return {add ? "--modify-maximal-reconvergence=add" : "--modify-maximal-reconvergence=remove"};
}

// A null name or rule counts as empty, which makes the run fail.
inline PassToken CreateStructPackingPass(const char* name, const char* rule) {
    return {std::string("--struct-packing=") + (name ? name : "") + ":" + (rule ? rule : "")};
}

inline PassToken CreateSwitchDescriptorSetPass(std::uint32_t from, std::uint32_t to) {
    return {"--switch-descriptorset=" + std::to_string(from) + ":" + std::to_string(to)};
}

inline PassToken CreateReduceLoadSizePass(double threshold = 0.9) {
    std::ostringstream flag;
    flag.imbue(std::locale::classic());
    flag << "--reduce-load-size=" << threshold;
    return {flag.str()};
}

inline PassToken CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& places) {
    std::string flag = "--convert-to-sampled-image=";
    for (const auto& place : places) {
        flag += std::to_string(place.descriptor_set) + ":" + std::to_string(place.binding) + " ";
    }
    return places.empty() ? CreateNullPass() : PassToken{flag};
}

// Values as text, by SpecId.
inline PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<std::uint32_t, std::string>& values) {
    std::string flag = "--set-spec-const-default-value=";
    for (const auto& value : std::map<std::uint32_t, std::string>(values.begin(), values.end())) {
        flag += std::to_string(value.first) + ":" + value.second + " ";
    }
    return values.empty() ? CreateNullPass() : PassToken{flag};
}

// Values as bits, by SpecId, with the low word first.
inline PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<std::uint32_t, std::vector<std::uint32_t>>& values) {
    std::unordered_map<std::uint32_t, std::string> texts;
    for (const auto& value : values) {
        std::ostringstream text;
        text.imbue(std::locale::classic());
        text << "!0x" << std::hex << std::setfill('0');
        for (auto word = value.second.rbegin(); word != value.second.rend(); ++word) {
            text << std::setw(8) << *word;
        }
        texts[value.first] = text.str();
    }
    return CreateSetSpecConstantDefaultValuePass(texts);
}

// Adds the locations and built-ins that the module's stage reads to the sets. Since it writes to
// them, two threads must not run an optimizer that has this pass.
inline PassToken CreateAnalyzeLiveInputPass(PassToken::Set* locations, PassToken::Set* built_ins) {
    return PassToken(PassToken::Kind::FindLiveInputs, locations, built_ins);
}

// Removes the stores to outputs that are not in the sets, which are read at each run.
inline PassToken CreateEliminateDeadOutputStoresPass(PassToken::Set* locations, PassToken::Set* built_ins) {
    return PassToken(PassToken::Kind::KeepLiveOutputs, locations, built_ins);
}

}  // namespace spvopt

#endif
