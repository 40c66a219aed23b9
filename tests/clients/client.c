// The C interface, from C.

#include <pthread.h>
#include <spvopt.h>
#include <string.h>

#include "support.h"

typedef struct {
    uint32_t words[MAX_WORDS];
    size_t count;
} Module;

static Module tint, optimized_tint, vertex, fragment;

static void load(Module *module, const char *path) { module->count = read_words(path, module->words); }

// Destroys the error.
static bool fails(spvopt_error *error, spvopt_status status, const char *text) {
    const bool is_so = spvopt_error_status(error) == status && strstr(spvopt_error_message(error), text);
    if (!is_so) fprintf(stderr, "the error is: %s\n", spvopt_error_message(error));
    spvopt_error_destroy(error);
    return is_so;
}

static bool succeeds(spvopt_error *error) { return fails(error, SPVOPT_STATUS_OK, ""); }

static bool is_misuse(spvopt_error *error, const char *text) { return fails(error, SPVOPT_STATUS_USAGE, text); }

static spvopt_optimizer *optimize_with(const char *option) {
    const char *const flags[] = {"-O", option};
    spvopt_optimizer *optimizer;
    CHECK(succeeds(spvopt_optimizer_create(flags, option ? 2 : 1, &optimizer)));
    return optimizer;
}

static int count_in(const spvopt_output *output, uint32_t opcode) {
    return count_op(spvopt_output_words(output), spvopt_output_word_count(output), opcode);
}

static void *gives_what_the_program_gives(void *optimizer) {
    spvopt_output *output;
    CHECK(succeeds(spvopt_optimizer_run(optimizer, tint.words, tint.count, &output)));
    CHECK(spvopt_output_changed(output) && !spvopt_output_warning(output, 0));
    CHECK(spvopt_output_word_count(output) == optimized_tint.count);
    CHECK(!memcmp(spvopt_output_words(output), optimized_tint.words, optimized_tint.count * 4));
    spvopt_output_destroy(output);
    return NULL;
}

static void threads_share_an_optimizer(spvopt_optimizer *optimizer) {
    pthread_t threads[4];
    for (int at = 0; at < 4; ++at) {
        CHECK(!pthread_create(&threads[at], NULL, gives_what_the_program_gives, optimizer));
    }
    for (int at = 0; at < 4; ++at) CHECK(!pthread_join(threads[at], NULL));
}

static void bad_arguments_are_errors(const spvopt_optimizer *optimizer) {
    const char *const flags[] = {"--loop-fusion=8", NULL, "\xff"};
    spvopt_optimizer *made;
    CHECK(is_misuse(spvopt_optimizer_create(flags, 1, &made), "--loop-fusion") && !made);
    CHECK(is_misuse(spvopt_optimizer_create(flags + 1, 1, &made), "`flags[i]` is null"));
    CHECK(is_misuse(spvopt_optimizer_create(flags + 2, 1, &made), "not UTF-8"));
    CHECK(is_misuse(spvopt_optimizer_create(NULL, 1, &made), "`flags` is null"));
    CHECK(is_misuse(spvopt_optimizer_create(NULL, 0, NULL), "`optimizer` is null"));

    spvopt_output *output;
    CHECK(is_misuse(spvopt_optimizer_run(NULL, tint.words, tint.count, &output), "null") && !output);
    CHECK(is_misuse(spvopt_optimizer_run(optimizer, NULL, tint.count, &output), "`words` is null"));
    CHECK(is_misuse(spvopt_optimizer_run(optimizer, tint.words, tint.count, NULL), "`output` is null"));
    CHECK(is_misuse(spvopt_optimizer_run(optimizer, tint.words, SIZE_MAX, &output), "length"));
    for (size_t count = 0; count < 5; ++count) {
        CHECK(fails(spvopt_optimizer_run(optimizer, tint.words, count, &output), SPVOPT_STATUS_MALFORMED, ""));
    }

    CHECK(!spvopt_output_words(NULL) && !spvopt_output_word_count(NULL) && !*spvopt_output_log(NULL));
    CHECK(!spvopt_optimizer_pass_name(NULL, 0) && !spvopt_specializer_constant(NULL, 0));
    spvopt_output_destroy(NULL);
}

// Each module is in a block of its own size, so that valgrind sees a read past its end.
static void damage_is_an_error_or_a_module(const spvopt_optimizer *optimizer) {
    int refused = 0;
    for (size_t at = 1; at < tint.count; at += 11) {
        for (int is_cut = 0; is_cut < 2; ++is_cut) {
            const size_t count = is_cut ? at : tint.count;
            uint32_t *words = malloc(count * sizeof *words);
            CHECK(words != NULL);
            memcpy(words, tint.words, count * sizeof *words);
            if (!is_cut) words[at] ^= 1u << at % 19;

            spvopt_output *output;
            spvopt_error *error = spvopt_optimizer_run(optimizer, words, count, &output);
            CHECK(!error != !output && spvopt_error_status(error) != SPVOPT_STATUS_INTERNAL);
            refused += error != NULL;
            spvopt_error_destroy(error);
            spvopt_output_destroy(output);
            free(words);
        }
    }
    CHECK(refused > 40);
}

static void warnings_and_the_log_come_back(void) {
    Module newer = vertex;
    newer.words[newer.count++] = 1 << 16 | 0xfff0;
    spvopt_optimizer *optimizer = optimize_with("--stats");
    spvopt_output *output;
    CHECK(succeeds(spvopt_optimizer_run(optimizer, newer.words, newer.count, &output)));
    spvopt_optimizer_destroy(optimizer);
    CHECK(!spvopt_output_changed(output) && strstr(spvopt_output_log(output), "instructions: "));
    CHECK(strstr(spvopt_output_warning(output, 0), "unchanged") && !spvopt_output_warning(output, 1));
    spvopt_output_destroy(output);
}

static void expect_scaled(spvopt_output *variant) {
    CHECK(count_in(variant, OP_FMUL) == 1 && count_in(variant, OP_SPEC_CONSTANT) == 0);
    CHECK(has_word(spvopt_output_words(variant), spvopt_output_word_count(variant), TWO_AND_A_HALF));
    spvopt_output_destroy(variant);
}

static void variants_follow_their_values(const spvopt_optimizer *optimizer) {
    spvopt_specializer *uber;
    CHECK(succeeds(spvopt_optimizer_prepare(optimizer, fragment.words, fragment.count, &uber)));
    const spvopt_constant *scale = spvopt_specializer_constant(uber, 1);
    CHECK(!strcmp(scale->name, "SCALE") && scale->id == 7 && scale->kind == SPVOPT_TYPE_FLOAT);
    CHECK(scale->width == 32 && scale->default_bits == 0x3f800000 && !spvopt_specializer_constant(uber, 2));

    spvopt_output *variant;
    CHECK(succeeds(spvopt_specializer_run(uber, NULL, NULL, 0, true, &variant)));
    CHECK(count_in(variant, OP_FMUL) == 0);
    spvopt_output_destroy(variant);

    spvopt_value values[] = {
        {.name = "SCALES", .kind = SPVOPT_TYPE_BOOL, .value.as_bool = true},
        {.id = 7, .kind = SPVOPT_TYPE_FLOAT, .value.as_float = 2.5},
    };
    CHECK(succeeds(spvopt_specializer_run(uber, NULL, values, 2, false, &variant)));
    expect_scaled(variant);
    values[1].kind = SPVOPT_TYPE_INT;
    CHECK(is_misuse(spvopt_specializer_run(uber, NULL, values, 2, false, &variant), "SCALE (id 7)"));
    values[1].kind = 0;
    CHECK(is_misuse(spvopt_specializer_run(uber, NULL, values, 2, false, &variant), "spvopt_type"));

    const uint32_t data[] = {TWO_AND_A_HALF, 1};
    const spvopt_map_entry entries[] = {{7, 0, 4}, {0, 4, 4}, {99, 0, 4}};
    spvopt_specialization_info info = {3, entries, sizeof data, data};
    CHECK(succeeds(spvopt_specializer_run(uber, &info, NULL, 0, false, &variant)));
    expect_scaled(variant);
    info.data_size = 7;
    CHECK(is_misuse(spvopt_specializer_run(uber, &info, NULL, 0, false, &variant), "outside"));
    spvopt_specializer_destroy(uber);
}

static void stages_are_optimized_together(const spvopt_optimizer *optimizer) {
    spvopt_module stages[] = {{vertex.words, vertex.count}, {fragment.words, fragment.count}};
    spvopt_output *outputs[2];
    CHECK(succeeds(spvopt_optimizer_run_pipeline(optimizer, stages, 2, outputs)));
    CHECK(count_in(outputs[0], OP_FMUL) == 0 && count_in(outputs[1], OP_FMUL) == 1);
    spvopt_output_destroy(outputs[0]);
    spvopt_output_destroy(outputs[1]);

    stages[1].words = NULL;
    CHECK(is_misuse(spvopt_optimizer_run_pipeline(optimizer, stages, 2, outputs), "null"));
    CHECK(!outputs[0] && !outputs[1]);
}

static void errors_have_a_place(const spvopt_optimizer *optimizer) {
    // After the header come OpCapability Shader, and %3 = OpTypeBool where the memory model belongs.
    const uint32_t words[] = {0x07230203, 0x10000, 0, 8, 0, 2 << 16 | 17, 1, 2 << 16 | 20, 3};
    spvopt_output *outputs[2];
    spvopt_error *error = spvopt_optimizer_run(optimizer, words, 9, outputs);
    CHECK(spvopt_error_word_offset(error) == 7 && spvopt_error_id(error) == 3);
    CHECK(spvopt_error_stage(error) == -1);
    spvopt_error_destroy(error);

    const spvopt_module stages[] = {{vertex.words, vertex.count}, {words, 9}};
    error = spvopt_optimizer_run_pipeline(optimizer, stages, 2, outputs);
    CHECK(spvopt_error_stage(error) == 1 && spvopt_error_word_offset(error) == 7);
    spvopt_error_destroy(error);
    CHECK(spvopt_error_word_offset(NULL) == -1 && !spvopt_error_id(NULL) && spvopt_error_stage(NULL) == -1);
}

static void text_is_assembled_validated_and_printed(void) {
    const char source[] = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"
                          "%1 = OpTypeInt 32 0 %2 = OpTypeFunction %1 %3 = OpFunction %1 None %2 %4 = OpLabel\n"
                          "%5 = OpUndef %1 %6 = OpFNegate %1 %5 %7 = OpFAdd %1 %5 %5 OpReturnValue %7 OpFunctionEnd";
    spvopt_output *module;
    CHECK(succeeds(spvopt_assemble(source, strlen(source), NULL, 0, &module)));
    const uint32_t *words = spvopt_output_words(module);
    const size_t count = spvopt_output_word_count(module);

    const char *const flags[] = {"--full", "--raw-id"};
    spvopt_validator *validator;
    CHECK(is_misuse(spvopt_validator_create(flags, 2, &validator), "--raw-id") && !validator);
    CHECK(succeeds(spvopt_validator_create(flags, 1, &validator)) && !spvopt_validator_warning(validator));
    CHECK(succeeds(spvopt_validator_run(validator, tint.words, tint.count)));
    CHECK(succeeds(spvopt_validator_run_all(validator, tint.words, tint.count)));
    CHECK(fails(spvopt_validator_run(validator, words, count), SPVOPT_STATUS_INVALID, "OpFNegate"));
    CHECK(is_misuse(spvopt_validator_run_all(NULL, words, count), "validator"));
    spvopt_error *error = spvopt_validator_run_all(validator, words, count);
    CHECK(spvopt_error_id(error) == 6 && spvopt_error_id(spvopt_error_next(error)) == 7);
    CHECK(!spvopt_error_next(spvopt_error_next(error)) && !spvopt_error_vuid(error));
    spvopt_error_destroy(error);
    spvopt_validator_destroy(validator);

    spvopt_text *text;
    CHECK(is_misuse(spvopt_disassemble(words, count, flags, 2, &text), "--full"));
    CHECK(succeeds(spvopt_disassemble(words, count, flags + 1, 1, &text)));
    CHECK(strstr(spvopt_text_string(text), "%7 = OpFAdd %1 %5 %5") != NULL);
    spvopt_text_destroy(text);
    spvopt_output_destroy(module);

    error = spvopt_assemble("\n OpFoo", 7, NULL, 0, &module);
    CHECK(spvopt_error_line(error) == 2 && spvopt_error_column(error) == 2);
    CHECK(fails(error, SPVOPT_STATUS_MALFORMED, "OpFoo"));
}

int main(void) {
    load(&tint, "in/tint.spv");
    load(&optimized_tint, "optimized/tint.spv");
    load(&vertex, "in/vertex.spv");
    load(&fragment, "in/fragment.spv");
    spvopt_optimizer *optimizer = optimize_with(NULL);
    spvopt_optimizer *trusting = optimize_with("--skip-validation");

    threads_share_an_optimizer(optimizer);
    bad_arguments_are_errors(optimizer);
    errors_have_a_place(optimizer);
    damage_is_an_error_or_a_module(optimizer);
    damage_is_an_error_or_a_module(trusting);
    warnings_and_the_log_come_back();
    variants_follow_their_values(optimizer);
    stages_are_optimized_together(optimizer);
    text_is_assembled_validated_and_printed();

    spvopt_optimizer_destroy(trusting);
    spvopt_optimizer_destroy(optimizer);
    printf("spvopt %s works from C\n", spvopt_version());
    return 0;
}
