# shellcheck shell=bash
# The linters and type checkers of what is not Rust, and that the C header is up to date.

need_debian cbindgen:cbindgen-web cppcheck npx:npm shellcheck
need_conda actionlint-1.7.12 --no-deps actionlint=1.7.12

scripts=(src/{batch/report,explain}/page.js tests/{explain,fixtures}/probe.js)
shellcheck .ci/{run,archive,*.sh,steps/*.sh} bindings/*/build.sh
actionlint .github/workflows/*.yml
cbindgen --config src/capi/cbindgen.toml src/capi/mod.rs | diff -u include/spvopt.h -
cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability -I include \
  -D SPVOPT_OWN_TYPES examples/*.c tests/clients/client.c tests/clients/client.cpp
npx -y -p typescript@7.1.2 tsc --allowJs --checkJs --noEmit --strict --target es2022 \
  --moduleDetection force "${scripts[@]}"
npx -y @biomejs/biome@2.6.11 lint --error-on-warnings "${scripts[@]}" \
  src/{batch/report,bench,explain,support}/page.css
