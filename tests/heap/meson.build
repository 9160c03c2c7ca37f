test('heap', executable('heap_test', 'heap_test.cpp', 'cap_test.cpp', include_directories: includes,
  dependencies: [limb_dep, catch2], override_options: test_options), args: runnable_cases,
  workdir: meson.current_source_dir(), suite: 'heap', timeout: 240)

foreach mode : modes
  test('pacing ' + mode, run_script, args: [limb, files('pacing.lua'), mode], suite: 'heap', timeout: 240)
endforeach

if has_jit
  test('100,000 chunks', executable('churn_test', 'churn_test.cpp', dependencies: [limb_dep, catch2],
    override_options: test_options), suite: 'churn', timeout: 240)
endif

test('shortage', executable('shortage_test', 'shortage_test.cpp', include_directories: includes,
  dependencies: [limb_dep, catch2], link_args: '-Wl,--wrap=malloc,--wrap=realloc', override_options: test_options),
  workdir: meson.current_source_dir(), suite: 'heap', timeout: 240)
