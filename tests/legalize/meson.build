legalize_scalar_test = executable('legalize_scalar_test', 'scalar_cases.cpp', 'scalar_test.cpp',
  dependencies: [isel_testing, catch2], override_options: test_options)
test('scalars', needs_level, args: [every_level, legalize_scalar_test], suite: 'legalize', timeout: 300)

test('random graphs', executable('legalize_random_test', 'random_test.cpp', dependencies: isel_testing,
  override_options: test_options), suite: 'legalize', timeout: 300)

test('another target', executable('legalize_other_target_test', 'other_target_test.cpp',
  dependencies: [isel_testing, catch2], override_options: test_options), suite: 'legalize')

legalize_text_test = executable('legalize_text_test', 'text_main.cpp', dependencies: isel_testing,
  override_options: test_options)
test('text', legalize_text_test, suite: 'legalize', args: files(
  'limbs.dag',
  'lua_numbers.dag',
))
